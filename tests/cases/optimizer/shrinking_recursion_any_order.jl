# One argument grows while the rest shrink; the answer must not depend on what was inferred earlier.
# goal: lengths(::String, ::Char, ::String, ::String) -> Tuple{Int64, Int64, Int64}, dynamic calls 0, allocations 0
collect_sizes(done) = done
collect_sizes(done, ::Char, rest...) = collect_sizes(done, rest...)
collect_sizes(done, word::String, rest...) = collect_sizes((done..., sizeof(word)), rest...)
lengths(a, b, c, d) = collect_sizes((), a, b, c, d)
function main()
    println(lengths("one", ',', "three", "fifteen"))
end
main()
