# Inference workloads in the shapes that Julia's own "inference" benchmark group measures.
# calls.txt lists the calls to time.

"`n` statements, each binding a new local to `step` of the one before."
function chain(step, n)
    names = [:x; [Symbol(:v, i) for i in 1:n]]
    return [:($(names[i + 1]) = $(step(names[i]))) for i in 1:n]
end

outliers(xs, limit) = findall(>(limit), abs.(xs))

@eval function chained_locals(x)
    $(chain(v -> :($v + 1), 10_000)...)
end

@eval function chained_sines(x)
    $(chain(v -> :(sin($v)), 1_000)...)
end
folded_sines() = chained_sines(42)

@eval function repeated_matches(xs)
    total = 0.0
    $([:(xs .= $(i / 1); total += sum(xs)) for i in 1:100]...)
    return total
end

const STEP = 1
@eval function repeated_globals(x)
    $(fill(:(x = Base.add_int(x, Base.add_int(x, STEP))), 10_000)...)
    return x
end

tally(xs::AbstractArray) = sum(xs)
tally(::Vector{Float64}) = error("only the general method is invoked")
@eval function repeated_invokes(xs)
    total = 0.0
    $(fill(:(total += invoke(tally, Tuple{AbstractArray}, xs)), 100)...)
    return total
end

function word_counts(text)
    counts = Dict{String,Int}()
    for word in split(lowercase(text))
        counts[word] = get(counts, word, 0) + 1
    end
    return join(("$word: $n" for (word, n) in sort!(collect(counts); by = last)), "\n")
end

# Each closure has a constant of its own, since equal ones would be a single method here.
@eval function opaque_closures(x)
    $(chain(v -> :((Base.Experimental.@opaque y -> y + $v + $(hash(v) % Int))(1)), 100)...)
end
