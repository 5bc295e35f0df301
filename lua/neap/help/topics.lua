-- The topics of the help and the reference, in order, and the files of lua/types and
-- lua/neap/composite that each one gathers. A file that is not listed is a topic by itself.
return {
  {name = "creation", title = "Making arrays", files = "creation like dtypes"},
  {name = "views", title = "Shapes and views", files = "views axes"},
  {name = "joining", title = "Joining and splitting", files = "join"},
  {name = "indexing", title = "Picking, storing and reading", files = "indexing positions"},
  {name = "elementwise", title = "Elementwise functions", files = "ops elementwise"},
  {name = "reductions", title = "Reductions", files = "reductions product softmax"},
  {name = "statistics", title = "Statistics", files = "spread missing"},
  {name = "products", title = "Products and polynomials", files = "products"},
  {name = "linalg", title = "Linear algebra", files = "linalg"},
  {name = "random", title = "Random numbers", files = "random"},
  {name = "files", title = "Files", files = "files"},
  {name = "running", title = "Running and looking inside", files = "running help"},
}
