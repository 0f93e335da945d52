#include "feeds/update/libcurl.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include "common/os/error.h"

namespace gpuvet {
namespace {

[[noreturn]] void fail_to_load() {
  const char* reason = dlerror();
  throw Error(fmt::format("downloads need libcurl ({}); install it, or use `gpuvet feeds import`",
                          reason == nullptr ? "it is incomplete" : reason));
}

Libcurl load_libcurl() {
  void* library = dlopen("libcurl.so.4", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) fail_to_load();
  Libcurl curl{};
  const auto bind = [&]<typename Function>(Function& function, const char* name) {
    function = reinterpret_cast<Function>(dlsym(library, name));
    if (function == nullptr) fail_to_load();
  };
  bind(curl.easy_init, "curl_easy_init");
  bind(curl.easy_cleanup, "curl_easy_cleanup");
  bind(curl.easy_reset, "curl_easy_reset");
  bind(curl.easy_setopt, "curl_easy_setopt");
  bind(curl.easy_perform, "curl_easy_perform");
  bind(curl.easy_getinfo, "curl_easy_getinfo");
  bind(curl.easy_strerror, "curl_easy_strerror");
  bind(curl.slist_append, "curl_slist_append");
  bind(curl.slist_free_all, "curl_slist_free_all");
  return curl;
}

}  // namespace

const Libcurl& libcurl() {
  static const Libcurl loaded = load_libcurl();
  return loaded;
}

}  // namespace gpuvet
