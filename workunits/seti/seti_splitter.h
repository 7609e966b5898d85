// How recordings become units of SETI@home's search.

#pragma once

#include "workunits/intake/recording_splitter.h"

namespace chirpgrid {

class SetiSplitter final : public RecordingSplitter {
 public:
  [[nodiscard]] std::span<const SettingName> setting_names() const override;
  [[nodiscard]] std::string complete_settings(const std::string& json) const override;
  [[nodiscard]] bool can_search(const RecordingDescription& /*recording*/) const override {
    return true;
  }
  [[nodiscard]] RecordingSplit plan_split(std::span<const Stream> streams, const std::string& json,
                                          FrequencyRange range) const override;
};

}  // namespace chirpgrid
