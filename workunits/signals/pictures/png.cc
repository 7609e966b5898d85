#include "workunits/signals/pictures/png.h"

#include <png.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>
#include <vector>

namespace chirpgrid {
namespace {

constexpr uint8_t kBlankGrey = 110;

// From night blue through teal to pale yellow. It brightens steadily, so it reads in grey too.
// The key in pages/assets/recordings.css has the same stops.
std::vector<uint8_t> colour_scale() {
  constexpr std::array<std::array<double, 3>, 5> kStops{
      {{8, 10, 32}, {28, 58, 122}, {22, 142, 152}, {150, 208, 96}, {255, 250, 200}}};
  std::vector<uint8_t> colours;
  for (int level = 0; level < 256; ++level) {
    const double along = level / 256.0 * (kStops.size() - 1);
    const auto stop = static_cast<size_t>(along);
    for (size_t c = 0; c < 3; ++c) {
      colours.push_back(static_cast<uint8_t>(
          std::lerp(kStops.at(stop).at(c), kStops.at(stop + 1).at(c), along - std::floor(along))));
    }
  }
  return colours;
}

}  // namespace

std::string encode_waterfall(std::span<const uint8_t> levels, int width,
                             std::optional<uint8_t> blank) {
  std::vector<uint8_t> colours = colour_scale();
  if (blank) std::fill_n(&colours[size_t{3} * *blank], 3, kBlankGrey);
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.width = width;
  image.height = levels.size() / width;
  image.format = PNG_FORMAT_RGB_COLORMAP;
  image.colormap_entries = 256;
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string png(size, '\0');
  if (png_image_write_to_memory(&image, png.data(), &size, 0, levels.data(), 0, colours.data()) ==
      0) {
    throw std::runtime_error(std::string("cannot make a PNG: ") + image.message);
  }
  png.resize(size);
  return png;
}

}  // namespace chirpgrid
