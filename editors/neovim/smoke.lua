-- Checks the set-up in a real Neovim, with `julienne` on the PATH:
--   nvim --headless --clean -u editors/neovim/julienne.lua -l editors/neovim/smoke.lua
local folder = vim.fn.tempname()
vim.fn.mkdir(folder, "p")
local lines = { "struct Disk", "    radius::Float64", "end", "area(d::Disk) = d.radios", "half(d::Disk) = sqrt(d.radius)" }
vim.fn.writefile(lines, folder .. "/shapes.jl")
vim.cmd("filetype on")
vim.cmd.edit(folder .. "/shapes.jl")

local function await(what, find)
  assert(vim.wait(120000, function() return find() ~= nil end, 10), "no " .. what)
  print(what .. ": " .. find() .. "\n")
end

await("diagnostic", function()
  local first = vim.diagnostic.get(0)[1]
  return first and first.lnum == 3 and first.message:match("did you mean `radius`") or nil
end)

vim.api.nvim_win_set_cursor(0, { 5, 17 })
vim.lsp.buf.hover()
await("hover", function()
  local window = vim.b.lsp_floating_preview
  local shown = window and vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(window), 0, -1, false) or {}
  return table.concat(shown, "\n"):match("sqrt%(x::[^\n]*%-> Float64")
end)

vim.lsp.buf.definition()
await("jump", function() return vim.api.nvim_buf_get_name(0):match("base/math%.jl$") end)
