# Exceptions, their messages, and the order in which handlers run.
function report(f)
    try
        f()
    catch exception
        println(typeof(exception), ": ", first(split(sprint(showerror, exception), '\n')))
    end
end
struct Account
    balance::Int
end
struct Overdrawn <: Exception
    by::Int
end
Base.showerror(io::IO, e::Overdrawn) = print(io, "overdrawn by ", e.by)
needs(x; key) = x
mutable struct Lazy
    value::Any
    Lazy() = new()
end
report(() -> error("plain ", 1))
report(() -> [1, 2][3])
report(() -> (1, 2)[0])
report(() -> "é"[2])
report(() -> Dict(1 => 2)[3])
report(() -> 1 ÷ 0)
report(() -> sqrt(-1))
report(() -> Int(1.5))
report(() -> UInt8(256))
report(() -> parse(Int, "x"))
report(() -> "a" + 1)
report(() -> convert(Int, "a"))
report(() -> Account("x", 2))
report(() -> Account(1).blance)
report(() -> Account(1).balance = 2)
report(() -> Lazy().value)
report(() -> undefined_name)
report(() -> needs(1))
report(() -> needs(1; key = 1, other = 2))
report(() -> 1::String)
report(() -> if 1 end)
report(() -> throw(Overdrawn(5)))
report(() -> @assert 1 > 2)
report(() -> [1, 2] + [1, 2, 3])
report(() -> factorial(30))
report(() -> pop!(Int[]))
report(() -> first(()))
report(() -> reduce(+, String[]))
report(() -> (local x; false && (x = 1); x))
println(sprint(showerror, try needs(1, 2) catch e; e end) |> text -> first(split(text, '\n')))

function layers()
    try
        try
            error("inner")
        catch
            try
                error("second")
            catch
                println([entry.exception.msg for entry in current_exceptions()])
            end
            rethrow()
        finally
            println("cleanup")
        end
    catch e
        println("outer saw ", e.msg)
    else
        println("not reached")
    end
    for i in 1:3
        try
            i == 1 && continue
            i == 2 && return :done
        finally
            println("finally ", i)
        end
    end
end
println(layers(), " ", length(current_exceptions()))
