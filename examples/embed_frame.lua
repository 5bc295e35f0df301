-- embed_simulation.c runs this once a frame, on its own memory: a row of height and speed for each
-- particle. Run by itself, it tries one frame on two particles.
-- luacheck: read globals np
local particles, frame = ...
particles, frame = particles or np.array{{2, -1}, {-0.1, -5}}, frame or 0

local height, speed = particles:col(1), particles:col(2)

-- A particle that has passed the floor bounces, and loses a fifth of its speed.
local hit = height:lt(0)
speed:set(np.where(hit, -0.8 * speed, speed))
height:set(np.abs(height))

if frame % 100 == 0 then
  local energy = (9.81 * height + speed * speed / 2):mean()
  print(("frame %d on %s: mean energy %.2f J/kg"):format(frame, particles.device, energy))
end
