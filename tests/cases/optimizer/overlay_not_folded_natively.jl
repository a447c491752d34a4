# An overlay replaces a callee of a foldable call: ordinary compilation ignores it, and compiling against the table must not fold with the ordinary method.
# goal: kernel() -> Int64
Base.Experimental.@MethodTable DEVICE
precision_of(x::Int64) = x * 3
Base.Experimental.@overlay DEVICE precision_of(x::Int64) = Float32(x)
stage(x) = precision_of(x) * 2
kernel() = stage(3)
function main()
    println(kernel())
end
main()
