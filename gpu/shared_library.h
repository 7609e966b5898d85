#pragma once

#include <dlfcn.h>

#include <string>

namespace chirpgrid {

// One of a driver's libraries, whose functions return 0 for success. It stays loaded, because the
// driver starts threads in it.
class SharedLibrary {
 public:
  static constexpr int kMissing = -1;

  // A null `name` stands for the program itself, with the libraries that it started with.
  explicit SharedLibrary(const char* name) : handle_(dlopen(name, RTLD_NOW)) {}

  // Why the last one of this thread did not load.
  static std::string last_error() {
    const char* error = dlerror();
    return error != nullptr ? error : "";
  }

  [[nodiscard]] bool loaded() const { return handle_ != nullptr; }
  [[nodiscard]] bool has(const char* function) const {
    return loaded() && dlsym(handle_, function) != nullptr;
  }

  // The arguments must have the very types of the function's parameters.
  template <class... Arguments>
  int call(const char* function, Arguments... arguments) const {
    void* address = loaded() ? dlsym(handle_, function) : nullptr;
    if (address == nullptr) return kMissing;
    return reinterpret_cast<int (*)(Arguments...)>(address)(arguments...);
  }

 private:
  void* handle_;
};

}  // namespace chirpgrid
