#pragma once

#include <memory>
#include <string>

#include "server/rpc/peer.h"
#include "server/rpc/rate_limiter.h"
#include "server/signals/catalogue.h"
#include "server/store/folder/data_folder.h"
#include "server/web/cache.h"

namespace chirpgrid::server::web {

// Draws signals, keeps what it drew, and limits how much each visitor has it draw. For one thread.
class PictureCache {
 public:
  explicit PictureCache(store::DataFolder folder);

  // Throws Refusal if it has to draw, and the visitor has used up their share.
  std::shared_ptr<const SignalPictures> get(sqlite::Database& db, const SignalRow& row,
                                            const Peer& visitor);
  // For other work that costs as much. Throws Refusal if the visitor has used up their share.
  void count_drawing(const Peer& visitor);

 private:
  store::DataFolder folder_;
  RateLimiter limiter_;
  Cache<std::shared_ptr<const SignalPictures>> cache_;
};

}  // namespace chirpgrid::server::web
