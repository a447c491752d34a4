//! Constructing types, and what follows from their definitions. The expected values are Julia's.

use expect_test::expect;
use julienne_types::{Module, Ty, TypeInfo, TypeName, subtype, subtype_with_env, sym};

use crate::read::{try_ty, ty};

fn table(texts: &[&str], describe: impl Fn(&str) -> String) -> String {
    texts.iter().map(|text| format!("{text} => {}\n", describe(text))).collect()
}

#[test]
fn constructors_normalize_and_check() {
    let texts = [
        "Union{String, Int, Nothing, Signed}",
        "Union{Vector{Int}, Matrix{Int}, Set{Int}}",
        "Union{Nothing, VecOrMat}",
        "Union{Nothing, Union{<:Real, <:AbstractString}}",
        "Ref{Tuple{T} where T<:Real}",
        "Ref{Tuple{T, T} where T<:Real}",
        "Type{Tuple{T} where T<:Real}",
        "Tuple{Vararg{Union{}}}",
        "Tuple{Int, Vararg{Bool, 5}}",
        "Ref{Type{Union{}}}",
        "Vector{Array{S, M} where {S, M}}",
        "T where T<:Real",
        "Dict{<:Real, V} where V",
        "Val{(:a, 1.5, 'c', 0x01, nothing)}",
        "Memory{Int}",
        "Vector{Int, Int}",
        "Int{Int}",
        "Complex{String}",
        "(Complex{T} where T){String}",
        "Tuple{Union{}}",
        "Tuple{Vararg{Int}, Int}",
        "NTuple{-1, Int}",
        "Union{1, Int}",
        "Val{\"text\"}",
        "NamedTuple{(:a, :a), Tuple{Int, Int}}",
        "NamedTuple{(:a,), Tuple{Int, Int}}",
    ];
    expect![[r#"
        Union{String, Int, Nothing, Signed} => Union{Nothing, Signed, String}
        Union{Vector{Int}, Matrix{Int}, Set{Int}} => Union{Set{Int64}, VecOrMat{Int64}}
        Union{Nothing, VecOrMat} => Union{Nothing, VecOrMat}
        Union{Nothing, Union{<:Real, <:AbstractString}} => Union{Nothing, AbstractString, Real}
        Ref{Tuple{T} where T<:Real} => Ref{Tuple{Real}}
        Ref{Tuple{T, T} where T<:Real} => Ref{Tuple{T, T} where T<:Real}
        Type{Tuple{T} where T<:Real} => Type{Tuple{T} where T<:Real}
        Tuple{Vararg{Union{}}} => Tuple{}
        Tuple{Int, Vararg{Bool, 5}} => Tuple{Int64, Vararg{Bool, 5}}
        Ref{Type{Union{}}} => Ref{Core.TypeofBottom}
        Vector{Array{S, M} where {S, M}} => Vector{Array}
        T where T<:Real => Real
        Dict{<:Real, V} where V => Dict{<:Real, V} where V
        Val{(:a, 1.5, 'c', 0x01, nothing)} => Val{(:a, 1.5, 'c', 0x01, nothing)}
        Memory{Int} => Memory{Int64}
        Vector{Int, Int} => too many parameters for type Array
        Int{Int} => TypeError: in Type{...} expression, expected UnionAll, got Int64
        Complex{String} => TypeError: in Complex, in T, expected T<:Real, got String
        (Complex{T} where T){String} => TypeError: in Complex, in T, expected T<:Real, got String
        Tuple{Union{}} => Tuple field type cannot be Union{}
        Tuple{Vararg{Int}, Int} => TypeError: in Tuple, in non-final parameter, expected Type, got Vararg{Int64}
        NTuple{-1, Int} => Vararg length is negative: -1
        Union{1, Int} => TypeError: in Union, expected Type, got 1
        Val{"text"} => TypeError: in Type, in parameter, expected Type, got "text"
        NamedTuple{(:a, :a), Tuple{Int, Int}} => duplicate field name in NamedTuple: "a" is not unique
        NamedTuple{(:a,), Tuple{Int, Int}} => NamedTuple names and field types must have matching lengths
    "#]]
    .assert_eq(&table(&texts, |text| try_ty(text).map_or_else(|error| error, |ty| ty.to_string())));
}

#[test]
fn layouts() {
    let texts = [
        "Tuple{}",
        "Tuple{Nothing, Missing}",
        "Tuple{Bool, Int128, Int16}",
        "Some{Union{Nothing, Int32}}",
        "Pair{Pair{Int8, String}, Int8}",
        "@NamedTuple{a::Int8, b::Any}",
        "Base.RefValue{Complex{Float32}}",
        "Vector{Int}",
        "SubString{String}",
        "Base.ImmutableDict{Int, Int}",
        "NTuple{4, VecElement{Float32}}",
        "Core.TypeofBottom",
    ];
    expect![[r#"
        Tuple{} => 0 1 [] [1, 1, 1, 1]
        Tuple{Nothing, Missing} => 0 1 [0, 0] [1, 1, 1, 1]
        Tuple{Bool, Int128, Int16} => 48 16 [0, 16, 32] [1, 0, 1, 1]
        Some{Union{Nothing, Int32}} => 8 4 [0] [0, 0, 1, 1]
        Pair{Pair{Int8, String}, Int8} => 24 8 [0, 16] [0, 0, 1, 1]
        @NamedTuple{a::Int8, b::Any} => 16 8 [0, 8] [0, 0, 0, 0]
        Base.RefValue{Complex{Float32}} => 8 4 [0] [0, 0, 0, 0]
        Vector{Int} => 24 8 [0, 16] [0, 0, 0, 0]
        SubString{String} => 24 8 [0, 8, 16] [0, 0, 1, 1]
        Base.ImmutableDict{Int, Int} => 24 8 [0, 8, 16] [0, 0, 0, 0]
        NTuple{4, VecElement{Float32}} => 16 16 [0, 4, 8, 12] [1, 0, 1, 1]
        Core.TypeofBottom => 0 1 [] [1, 1, 1, 1]
    "#]]
    .assert_eq(&table(&texts, |text| {
        let (ty, layout) = (ty(text), ty(text).layout().expect("it is concrete"));
        let offsets: Vec<u32> = layout.fields.iter().map(|field| field.offset).collect();
        let flags = [ty.is_bits(), ty.is_singleton(), ty.is_mutation_free(), ty.is_identity_free()].map(u8::from);
        format!("{} {} {offsets:?} {flags:?}", layout.size, layout.alignment)
    }));
}

#[test]
fn static_parameters() {
    let texts = [
        "Tuple{Int, Vector{Real}} <: Tuple{T, AbstractVector{T}} where T",
        "Tuple{Any} <: Tuple{T} where T",
        "Tuple{Union{Int, Bool}} <: Tuple{T} where T",
        "Tuple{Type{Int}} <: Tuple{T} where T",
        "Tuple{Nothing} <: Tuple{Union{Nothing, T}} where T",
        "Tuple{Union{Nothing, Int}} <: Tuple{Union{Nothing, T}} where T",
        "Tuple{Int, Int} <: Tuple{Vararg{T, N}} where {T, N}",
        "Tuple{Matrix{Int}} <: Tuple{A} where {T, N, A<:AbstractArray{T, N}}",
        "Tuple{Vector{Union{Missing, Int}}} <: Tuple{Vector{Union{Missing, T}}} where T",
    ];
    expect![[r#"
        Tuple{Int, Vector{Real}} <: Tuple{T, AbstractVector{T}} where T => [Real]
        Tuple{Any} <: Tuple{T} where T => [T]
        Tuple{Union{Int, Bool}} <: Tuple{T} where T => [T<:Union{Bool, Int64}]
        Tuple{Type{Int}} <: Tuple{T} where T => [DataType]
        Tuple{Nothing} <: Tuple{Union{Nothing, T}} where T => [T]
        Tuple{Union{Nothing, Int}} <: Tuple{Union{Nothing, T}} where T => [T]
        Tuple{Int, Int} <: Tuple{Vararg{T, N}} where {T, N} => [Int64, 2]
        Tuple{Matrix{Int}} <: Tuple{A} where {T, N, A<:AbstractArray{T, N}} => [Int64, 2, Matrix{Int64}]
        Tuple{Vector{Union{Missing, Int}}} <: Tuple{Vector{Union{Missing, T}}} where T => [Int64]
    "#]]
    .assert_eq(&table(&texts, |text| {
        let (call, method) = text.split_once(" <: ").expect("two types");
        format!("{:?}", subtype_with_env(ty(call), ty(method)).expect("it is a subtype"))
    }));
}

#[test]
fn an_answer_given_before_the_supertype_is_set_is_not_kept() {
    let name = TypeName::declare(Module::MAIN, sym!("Early"), false);
    name.set_header(TypeInfo::default(), &[]);
    let (early, numbers) = (Ty::tuple(&[name.wrapper()]), ty("Tuple{Union{Real, String}}"));
    assert!(!subtype(early, numbers));
    assert!(name.set_supertype(Ty::REAL));
    assert!(subtype(early, numbers));
}
