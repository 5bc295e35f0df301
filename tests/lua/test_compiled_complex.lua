-- Complex numbers in compiled loops.
local compiled = require "compiled"
local lu = require "luaunit"
local np = require "neap"
local t = require "support"

local suite = {}

local N = compiled.N

local function ramp(count, dtype)
  return np.complex(np.arange(count) % 5 - 2, np.arange(count) % 3 - 1, dtype)
end

function suite.test_scalars()
  compiled.throughout(function()
    local counts = np.zeros({20, 30}, "int64")
    for i = 1, 20 do
      for j = 1, 30 do
        local c, z, count = np.complex(j / 12 - 2, i / 10 - 1), np.complex(0, 0), 0
        while count < 30 and z.real ^ 2 + z.imag ^ 2 < 4 do z, count = z ^ 2 + c, count + 1 end
        counts[i][j] = count
      end
    end
    return counts
  end)
end

function suite.test_a_total_that_starts_as_a_number()
  compiled.throughout(function()
    local z, sums, last = ramp(20), np.zeros(20, "complex128"), nil
    for k = 1, 20 do
      local total = 0
      for j = 2, k do total = total * 0.5 + z[j] / z[k - 1]:conj() end
      sums[k], last = total, total
    end
    return np.nan_to_num(sums), last
  end)
end

function suite.test_an_exponent_that_changes()
  for _, dtype in ipairs{"complex64", "complex128"} do
    local w, powers = np.complex(0.6, -0.8, dtype), np.zeros(420, dtype)
    local runs = t.cost(function()
      for k = 1, 420 do powers[k] = w ^ (k / 2 - 105) end
    end).compiled_runs
    lu.assertTrue(1 <= runs and runs <= 2)
    for _, k in ipairs{1, 12, 13, 208, 210, 211, 212, 236, 408, 410} do
      local wanted = w ^ (k / 2 - 105)
      lu.assertTrue(k % 2 == 0 and k < 410 and powers[k] == wanted
        or (k % 2 == 1 or k == 410) and np.allclose(powers[k], wanted), k)
    end
  end
end

function suite.test_picks_by_ids_and_masks()
  for _, dtype in ipairs(t.cover({"complex128", "complex64"}, 1)) do
    compiled.throughout(function()
      local z, m, ids = ramp(6, dtype), ramp(18, dtype):reshape{3, 6}, np.array{3, 1, 6, 2, -2, 4}
      local total = z[1]
      for i = 1, N do
        z = z[ids]:conj()
        m:set(m[{{}, ids}])
        total = total + z[z.real:gt(i % 3 - 1)].imag:sum() + m.T[ids][2][1] + z[z.real:argmax()]
      end
      return z, m, total
    end)
  end
end

function suite.test_parts_are_swapped()
  compiled.compare(function()
    local z = ramp(7)
    for _ = 1, N + 1 do z.real, z.imag = z.imag, -z.real end
    return z
  end)
end

function suite.test_elements_are_swapped_and_kept()
  for _, dtype in ipairs{"complex64", "complex128"} do
    compiled.throughout(function()
      local z, kept = ramp(7, dtype), np.complex(0, 1, dtype)
      for i = 1, N do
        local a, b = i % 7 + 1, i * 3 % 7 + 1
        z[a], z[b] = z[b], z[a] / 3 + kept
        if z[a] ~= z[b] then kept = -z[a] / 2 end
        z.imag[a], z[1] = i / 7, i
      end
      return z, kept
    end)
  end
end

function suite.test_statements()
  compiled.throughout(function()
    local z, m, turn = ramp(40), ramp(120):reshape{3, 40}, np.complex(0.6, 0.8)
    local parts
    for i = 1, N do
      z = np.where(z.real:gt(0), z * turn, z:conj() / (2 + i % 3)) + 1
      z["2:-1"] = z["1:-2"]
      m[i % 3 + 1] = z * z.imag
      m:set(m.imag + m / 4)
      z.real:set(z.imag)
      parts = (z + 1).imag
    end
    return z, m, parts
  end)
end

local function assert_alike(job)
  debug.sethook(function() end, "", 1 << 30)
  local wanted = job()
  debug.sethook()
  local got
  local explanation = np.explain(function() got = job() end)
  lu.assertStrContains(explanation, "a compiled loop")
  lu.assertNotStrContains(explanation, "Lua")
  lu.assertEquals({got.dtype, got.device}, {wanted.dtype, wanted.device})
  lu.assertTrue(np.allclose(got, wanted, 1e-9, 1e-9))
end

function suite.test_functions()
  local calls = {"np.sqrt(z)", "np.tanh(z) + np.log(z + 9)", "np.abs(z) + np.angle(z)",
    "z:sum() + z",
                 "np.vdot(z, z)", "np.linalg.norm(z)", "m:matmul(z)", "np.linalg.solve(m, z)",
                 "np.fft.ifft(z * z)", "np.fft.irfft(np.fft.rfft(z.real))", "np.roll(z, 1)",
                 "np.zeros(6, 'complex128') + i", "z:cumprod()", "np.real(z[1] * z[2])"}
  for _, call in ipairs(t.cover(calls, 1, 5)) do
    local loop = assert(load(([[
      local np, z, m = ...
      for i = 1, 130 do z = (z + %s) / 8 / (1 + np.abs(z):max()) + m[i %% 6 + 1] / 20 end
      return z]]):format(call), "=" .. call))
    assert_alike(function() return loop(np, ramp(6), ramp(36):reshape{6, 6} + 9 * np.eye(6)) end)
  end
end

function suite.test_split_steps_do_not_wait()
  local function job()
    local x = np.linspace(-8, 8, 256)
    local psi, i = np.complex(np.exp(-x ^ 2)), np.complex(0, 1)
    local drift = np.exp(i * np.fft.fftfreq(256) ^ 2)
    for _ = 1, N do
      psi = np.fft.ifft(drift * np.fft.fft(psi * np.exp(0.01 * i * np.abs(psi) ^ 2)))
    end
    return psi
  end
  assert_alike(job)
  t.at_most(t.cost(job).syncs, 6)
end

return suite
