lines = readlines(@__FILE__)
println(lines[1], " ", length(lines), " ", read(@__FILE__, String) == join(lines, '\n') * '\n', " ", filesize(@__FILE__))
println(isfile(@__FILE__), isdir(@__DIR__), ispath(joinpath(@__DIR__, "absent")), " ", "library_files.jl" in readdir(@__DIR__))
open(@__FILE__) do stream
    println(read(stream, Char), peek(stream), " ", readuntil(stream, '='), position(stream), " ", read(seek(stream, 2), UInt16), eof(seekend(stream)))
end
println(try read(joinpath(@__DIR__, "absent")) catch problem; problem.errnum end, " ", basename(realpath(@__FILE__)))
