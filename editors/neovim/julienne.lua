-- For Neovim 0.11 or later. Put this in init.lua, or in a file under plugin/.
vim.lsp.config("julienne", {
  cmd = { "julienne", "lsp" },
  filetypes = { "julia" },
  root_markers = { "Project.toml", "JuliaProject.toml" },
})
vim.lsp.enable("julienne")
