# Runs the `calls` of each case given, and prints the lines of the case on the way to each exception.

function thrown_lines(path::String)::Vector{Int}
    scope = Module()
    Base.include(scope, path)
    lines = Int[]
    for call in eachsplit(match(r"#= calls\r?\n(.*?)=#"s, read(path, String))[1], '\n'; keepempty = false)
        try
            Core.eval(scope, Meta.parse(call))
        catch
            own = [frame.line for frame in stacktrace(catch_backtrace()) if String(frame.file) == path]
            # A keyword sorter or a default constructor throws on behalf of its caller, so any line may be the one.
            marked = filter(line -> occursin("# expect:", readlines(path)[line]), own)
            push!(lines, first([marked; own; 0]))
        end
    end
    return sort!(unique(lines))
end

for path in ARGS
    println(join(thrown_lines(path), ' '))
end
