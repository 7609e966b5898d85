// Every source that logs would compile all of fmt's formatting again. The library has it already,
// but this version, which Debian 12 and Ubuntu 24.04 have, does not say so in its headers.

#pragma once

#include <fmt/format.h>

#if FMT_VERSION == 90100 && defined(FMT_SHARED) && !defined(__clang__)
extern template void fmt::detail::vformat_to(fmt::detail::buffer<char>&, fmt::string_view,
                                             fmt::format_args, fmt::detail::locale_ref);
#endif
