// Which rectangles of frequency and time an overview shows.

#pragma once

#include <span>
#include <vector>

#include "workunits/recordings/stream.h"
#include "workunits/signals/coverage/coverage.h"

namespace chirpgrid::overview {

struct View {
  Patch box;
  std::vector<size_t> streams;  // Those that it shows, in order.
};

Patch patch_of(const Stream& stream);

// Together they show all that the selection holds. There is one, unless retunes or gaps would leave
// most of it empty, and never more than a few.
std::vector<View> views_of(std::span<const Stream> streams, const Selection& selection);

}  // namespace chirpgrid::overview
