module Shapes
export area
public Disk
using Base: sum
import Base: show
struct Disk
    radius::Float64
end
area(disk::Disk) = pi * disk.radius^2
area(width, height=1) = width * height
count = 0
end
using .Shapes

println(names(Shapes), " ", fullname(Shapes), " ", parentmodule(Base), " ", nameof(Base.Math), " ", Base.moduleroot(Shapes))
println(isconst(Shapes, :Disk), isconst(Shapes, :count), Base.isexported(Shapes, :Disk), Base.ispublic(Shapes, :Disk), " ", which(Main, :area))
println(Shapes.Disk(1.0), " ", Vector{Shapes.Disk}, " ", area, " ", typeof(area), " ", Dict{Symbol,Matrix{Int}}, " ", GlobalRef(Base, :sum))
println(length(methods(area)), " ", sort([m.nargs for m in methods(area)]), " ", hasmethod(area, Tuple{Int}), hasmethod(area, Tuple{}))
method = which(area, Tuple{Shapes.Disk})
println(method.name, " ", method.module, " ", method.sig, " ", method.line, " ", Base.method_argnames(method), " ", parentmodule(area))
println(first(split(sprint(showerror, try area() catch problem; problem end), '\n')))
println(sprint(showerror, try Shapes.missing_name catch problem; problem end)[1:40])
println(withenv(() -> ENV["JULIENNE_TEST"], "JULIENNE_TEST" => "é"), " ", haskey(ENV, "JULIENNE_TEST"), " ", time() > 1e9, " ", Base.JLOptions().depwarn)
println(Base.PkgId(Base), " ", Meta.parse("f(x) = 2x + 1").args[1], " ", Base._crc32c("abc"))
