# Slips from everyday programs, each in a different construct.
abstract type Vehicle end
struct Car <: Vehicle
    wheels::Int64
end
struct Boat <: Vehicle
    sails::Int64
end
struct Stack{T}
    items::Vector{T}
end
struct Checked
    value::Int64
    Checked(value) = new(abs(value))  # expect: no-method
end
honk(::Car) = "beep"
Base.:+(a::Car, b::Vehicle) = 1
Base.:+(a::Vehicle, b::Car) = 2
either(flag) = flag ? Car(4) : Boat(1)
function of_one_member(flag)
    return either(flag).wheels  # expect: no-field
end
function for_one_member(flag)
    return honk(either(flag))  # expect: no-method
end
function number_or_text(flag)
    value = flag ? 1 : "one"
    return value + 1  # expect: no-method
end
function both_cars(car)
    return car + car  # expect: ambiguous
end
function in_a_constructor(text)
    return Checked(text)
end
function wrong_parameter(stack)
    return push!(stack.items, :top)  # expect: no-method
end
function in_a_comprehension(words)
    return [word / 2 for word in words]  # expect: no-method
end
function in_a_generator(cars)
    return sum(car.weels for car in cars)  # expect: no-field
end
function in_a_key(cars)
    return sort(cars; by = car -> car.sails)  # expect: no-field
end
function in_a_broadcast(cars)
    return (car -> car.sails).(cars)  # expect: no-field
end
function dotted(boats)
    return honk.(boats)  # expect: no-method
end
function in_a_pipe(text)
    return text |> sqrt  # expect: no-method
end
function composed(n)
    return (uppercase ∘ abs)(n)  # expect: no-method
end
function in_a_loop(n)
    while n  # expect: non-boolean
        n -= 1
    end
end
function either_or(text)
    return findfirst('a', text) || 0  # expect: non-boolean
end
function negated(n)
    return !n  # expect: no-method
end
function chosen(n)
    return ifelse(n, 1, 2)  # expect: no-method
end
function asserting(values)
    @assert length(values)  # expect: non-boolean
end
function shadowed(values)
    max = 3
    return max(values[1], 2)  # expect: no-method
end
function result_of_a_print(x)
    shown = print(devnull, x)
    return shown * "!"  # expect: no-method
end
function text_is_fixed(text)
    text[1] = 'a'  # expect: no-method
end
function key_as_field(table)
    return table.name  # expect: no-field
end
function over_pairs(table)
    for (key, value, extra) in table  # expect: bounds
    end
end
function empty_tuple(values)
    return values[1]  # expect: bounds
end
function by_position(named)
    return named[3]  # expect: bounds
end
function by_symbol(named)
    return named[:colour]  # expect: no-field
end
function recursive(n)
    return n < 1 ? "done" : recursive(n - 1) + 1  # expect: no-method
end
function with_defaults(x, label = 0)
    return x * label * "!"  # expect: no-method
end
function with_keyword_default(text; times = 2.5)
    return repeat(text, times)  # expect: no-method
end
function with_varargs(parts...)
    return parts[2]  # expect: bounds
end
function cleaned_up(text)
    try
        return text - 1  # expect: no-method
    finally
        print(devnull, text)
    end
end
function in_a_handler(text)
    try
        return parse(Int64, text)
    catch problem
        return lenght(text)  # expect: undefined-name
    end
end
function asserted_union(text)
    return tryparse(Int64, text)::String  # expect: type-assert
end
function through_invoke(boat)
    return invoke(honk, Tuple{Car}, boat)  # expect: type-assert
end
function type_as_value()
    return Car.wheels  # expect: no-field
end
function logged(car)
    @info "driving" car.wheels
    return "$(car.wheel)"  # expect: no-field
end
function builtin_arity(car)
    return getfield(car)  # expect: no-method
end
function keyword_of_any(n)
    return ndigits(n; paad = 1)  # expect: bad-keyword
end
function convert_what(T)
    return convert(T)  # expect: no-method
end
#= roots
of_one_member(::Bool)
for_one_member(::Bool)
number_or_text(::Bool)
both_cars(::Car)
in_a_constructor(::String)
wrong_parameter(::Stack{Int64})
in_a_comprehension(::Vector{String})
in_a_generator(::Vector{Car})
in_a_key(::Vector{Car})
in_a_broadcast(::Vector{Car})
dotted(::Vector{Boat})
in_a_pipe(::String)
composed(::Int64)
in_a_loop(::Int64)
either_or(::String)
negated(::Int64)
chosen(::Int64)
asserting(::Vector{Int64})
shadowed(::Vector{Int64})
result_of_a_print(::Int64)
text_is_fixed(::String)
key_as_field(::Dict{Symbol, Int64})
over_pairs(::Dict{Symbol, Int64})
empty_tuple(::Tuple{})
by_position(::@NamedTuple{a::Int64})
by_symbol(::@NamedTuple{a::Int64})
recursive(::Int64)
with_defaults(::Int64)
with_keyword_default(::String)
with_varargs(::Int64)
cleaned_up(::String)
in_a_handler(::String)
asserted_union(::String)
through_invoke(::Boat)
type_as_value()
logged(::Car)
=#
#= calls
builtin_arity(Car(4))
keyword_of_any(1)
convert_what(Int64)
of_one_member(false)
for_one_member(false)
number_or_text(false)
both_cars(Car(4))
in_a_constructor("a")
wrong_parameter(Stack([1]))
in_a_comprehension(["a"])
in_a_generator([Car(4)])
in_a_key([Car(4), Car(3)])
in_a_broadcast([Car(4)])
dotted([Boat(1)])
in_a_pipe("a")
composed(1)
in_a_loop(1)
either_or("a")
negated(1)
chosen(1)
asserting([1])
shadowed([1])
result_of_a_print(1)
text_is_fixed("b")
key_as_field(Dict(:name => 1))
over_pairs(Dict(:name => 1))
empty_tuple(())
by_position((a = 1,))
by_symbol((a = 1,))
recursive(1)
with_defaults(1)
with_keyword_default("a")
with_varargs(1)
cleaned_up("a")
in_a_handler("a")
asserted_union("1")
through_invoke(Boat(1))
type_as_value()
logged(Car(4))
=#
