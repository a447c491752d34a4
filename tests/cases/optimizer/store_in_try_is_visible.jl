# A store made just before a throw must be seen through an alias on the next iteration.
# Returns 7, the value stored inside the try block (Julia 1.12.5 gives 3 at its default optimization level).
# goal: revisit() -> Int64
function revisit()
    cell = Ref(3)
    for (last_round, alias) in ((false, cell), (true, cell))
        last_round && return alias[]
        try
            alias[] = 7
            throw(:leave)
        catch
        end
    end
    return -1
end
function main()
    println(revisit())
end
main()
