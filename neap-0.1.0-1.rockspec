-- Run `luarocks make` in the sources. It installs the module; `make install` gives the rest.
rockspec_format = "3.0"
package = "neap"
version = "0.1.0-1"
source = {url = "file://neap-0.1.0.tar.gz"}
description = {
  summary = "NumPy-like arrays on a CUDA GPU or the CPU",
  detailed = "Queues array operations, fuses them, and turns a plain Lua loop into one kernel.",
}
supported_platforms = {"linux"}
-- LuaRocks knows Lua only as "5.4", so it is `configure` that refuses 5.4.0 to 5.4.3.
dependencies = {"lua >= 5.4, < 5.5"}
build = {
  type = "command",
  build_command = [[
    { test -f configure || autoreconf --install; } && mkdir -p build/rock && cd build/rock &&
    ../../configure --quiet LUA_CFLAGS="-I$(LUA_INCDIR)" && make -j"`nproc`" neap.la]],
  install = {lib = {neap = "build/rock/.libs/neap.so"}},
}
