-- The floor is 20988889, which rounds to even. NumPy gives 20988890, which is above the quotient.
local np, see, device = ...
local h = np.array({2098889}, {dtype = "float32", device = device})
see(h // 0.1)
return {
  "float32{1} 20988888",
}
