using REPL
