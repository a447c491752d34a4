# Loops, jumps and exceptions.
function nested()
    for i in 1:3, j in 1:3
        j == 2 && continue
        i == 3 && break
        print(i, j, " ")
        i = 0
    end
    local k
    for outer k in 1:4 end
    for (a, b) in zip(1:2, 3:4), c::Float64 in a:2
        print(a + b + c, " ")
    end
    k
end
println(nested())

function fresh()
    for i in 1:2
        i == 1 && (seen = 1)
        print(@isdefined(seen), " ")
    end
    n = 0
    while (n += 1) < 3
        local unset
        print(@isdefined(unset), " ")
        unset = n
    end
end
println(fresh())

function jumps(n)
    total = 0
    @label again
    total += n
    n -= 1
    n > 0 && @goto again
    try
        error("out")
    catch
        @goto done
    end
    total = -1
    @label done
    total, length(current_exceptions())
end
println(jumps(4))

function exits(mode)
    for i in 1:2
        try
            try
                mode == :return && return :returned
                mode == :break && break
                mode == :continue && continue
                mode == :throw && error("inner")
                print("body ")
            finally
                print("first ")
            end
        catch error
            print("caught ")
            i == 2 && return error.msg
        else
            print("else ")
        finally
            print("second ")
        end
    end
    :ended
end
foreach(mode -> println(exits(mode)), (:return, :break, :continue, :throw, :none))

function kept()
    x = 1
    try
        return x
    finally
        x = 2
    end
end
overridden() = try error("lost") finally return :finally end
values() = (try 1 finally 2 end, try error() catch; 3 end, try 4 catch; 5 else 6 end, try error() catch end)
converted(x)::Float64 = try x > 0 && return 1; 2 finally print("done ") end
println((kept(), overridden(), values(), converted(1), converted(0)))

function unreadable()
    try
        return later
    catch error
        return error.var
    end
    later = 1
end
println(unreadable())

conditions(a, b, c) = (a && b || c, a || b && c, (a || b) && c ? 1 : 2, if a; :a elseif b; :b end, a && "text")
foreach(bits -> println(conditions(bits...)), Iterators.product((true, false), (true, false), (true, false)))
println(try 1 && true catch error; typeof(error) end)

x = 1
let x = x + 1, y = x, z
    println((x, y, @isdefined z))
end
for i in 1:2
    global x += i
    only_here = i
end
println((x, @isdefined only_here))

function out_of_handler()
    try
        error()
    catch
        @goto after
    finally
    end
    return :fell
    @label after
    length(current_exceptions())
end
println(out_of_handler())
