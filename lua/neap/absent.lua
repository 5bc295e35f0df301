-- Why neap lacks some of NumPy's functions. Suggesting the nearest name would mislead for these:
-- that function gives other values, with no error.

---@type table<string, string>
return {
  eig = "there are no complex numbers; np.linalg.eigh is for symmetric matrices only",
  eigvals = "there are no complex numbers; np.linalg.eigvalsh is for symmetric matrices only",
}
