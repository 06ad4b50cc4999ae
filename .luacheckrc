max_line_length = 100
files["src"] = { std = "lua51", read_globals = { "redis", "KEYS", "ARGV" } }
files["benches"] = { std = "luajit", globals = { "init", "request", "done" }, read_globals = { "wrk" } }
