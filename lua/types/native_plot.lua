---@meta
-- The functions in C behind plots and progress bars.
-- luacheck: no unused

---@class neap.Native
local native = {}

---The methods of figures and their panels, by name, each of which calls neap.plot.objects.
---@return table<string, function>
function native.figure_methods() end

---Runs gnuplot, and gives what it wrote.
---@param script string
---@param pixels string what the script finds in /dev/fd/3
---@return string
function native.gnuplot(script, pixels) end

---Replaces a file atomically.
---@param path string
---@param bytes string
function native.write_picture(path, bytes) end

---Waits, and gives the elements in row-major order.
---@param x neap.Array
---@return string
function native.read_bytes(x) end

---What `print` writes to: 80 by 24 with no colour, unless that is a terminal.
---@return integer columns
---@return integer rows
---@return integer bits of colour: 0, 8 or 24
function native.screen() end

---The four values of a `for` loop from 1 to `total`.
---@param total integer
---@param label string printable
---@param columns integer that the label takes
---@return fun(): integer? iterator
---@return nil
---@return nil
---@return userdata closer
function native.progress(total, label, columns) end
