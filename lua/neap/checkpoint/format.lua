-- What saving and loading a checkpoint agree on. docs/files.md states the format: it is stored, so
-- a number here never changes, and anything new takes a new version.
local format = {}

format.VERSION = 1
format.MARKER = "__neap__"
format.ENTRIES, format.STRINGS = "__neap__/entries", "__neap__/strings"

-- The columns of an entry.
format.OWNER, format.KEY_KIND, format.KEY, format.KIND, format.VALUE = 1, 2, 3, 4, 5
format.COLUMNS = 5

-- The kinds of value that an entry holds itself. Those of members.lua follow.
format.BOOLEAN, format.INTEGER, format.FLOAT, format.STRING, format.TABLE = 1, 2, 3, 4, 5

return format
