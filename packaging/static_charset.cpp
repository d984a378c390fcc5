// Linked into the static program only, with --wrap=nl_langinfo.
// libarchive gives no name for a zip member that the locale's charset cannot spell, and a bare container has
// no UTF-8 locale to load. So libarchive is told that the charset is UTF-8, which it handles without iconv.
#include <langinfo.h>

extern "C" const char* __real_nl_langinfo(nl_item item);

extern "C" const char* __wrap_nl_langinfo(nl_item item) {
  return item == CODESET ? "UTF-8" : __real_nl_langinfo(item);
}
