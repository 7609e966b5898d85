#include "server/recordings/source_book.h"

#include <fmt/core.h>

#include "common/crypto.h"
#include "workunits/unit_limits.h"

namespace chirpgrid::server {
namespace {

// A host fetches the margins at a bundle's two edges, and part of each sum that crosses its ends.
// These make that a few percent, while a GPU finishes a bundle in minutes.
constexpr int kLeastBundleBands = 16;
constexpr int64_t kBundleSlots = 16;

}  // namespace

void SourceBook::enter(const PlannedUnit& made, store::NewUnit& row) {
  if (made.bands_a_recipe > 0) {
    row.bundle = bundle_place_of(made);
    digests_.try_emplace({made.stream, made.place.slot, made.place.band}, row.digest);
  }
  if (made.recipe.size() > kMaxRecipeBytes || made.sources.size() > kMaxRecipeSources) return;
  for (int64_t place = 0; place < std::ssize(made.sources); ++place) {
    const SourceBand& source = made.sources[place];
    const auto digest = digests_.find({source.stream, source.slot, source.band});
    if (digest != digests_.end() && source.share > 0)
      row.sources.push_back({place, digest->second, source.share});
  }
  if (!row.sources.empty()) row.recipe = made.recipe;
}

// Polarisations share a bundle.
store::BundlePlace SourceBook::bundle_place_of(const PlannedUnit& made) const {
  const Stream& stream = streams_[made.stream];
  const int group = made.place.band / made.bands_a_recipe;
  const int groups_a_bundle = (kLeastBundleBands + made.bands_a_recipe - 1) / made.bands_a_recipe;
  const std::string hash =
      sha256_hex(fmt::format("{} {} {} {} {}", name_, stream.channel, stream.segment,
                             group / groups_a_bundle, made.place.slot / kBundleSlots));
  return {1 + std::stoll(hash.substr(0, 15), nullptr, 16), group, made.place.slot};
}

}  // namespace chirpgrid::server
