//! The head of an `Expr`.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use types::Symbol;

macro_rules! heads {
    ($($variant:ident $name:literal)*) => {
        /// Build one from a symbol with [`Head::new`], so that each head has one representation.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Head {
            $(#[doc = concat!("`", $name, "`")] $variant,)*
            /// Updating assignments such as `+=` and `.+=`, and whatever a macro makes up.
            Other(Symbol),
        }

        impl Head {
            const KNOWN: &[Head] = &[$(Head::$variant),*];

            pub fn as_str(self) -> &'static str {
                match self {
                    $(Head::$variant => $name,)*
                    Head::Other(name) => name.as_str(),
                }
            }
        }
    };
}

heads! {
    // What the parser produces.
    Toplevel "toplevel" Block "block" Call "call" MacroCall "macrocall" Do "do" Kw "kw" Parameters "parameters"
    Assign "=" DotAssign ".=" ColonAssign ":=" And "&&" Or "||" DotAnd ".&&" DotOr ".||" Arrow "->" LongArrow "-->"
    Subtype "<:" Supertype ">:" Decl "::" Dot "." Splat "..." Dollar "$" Ampersand "&" Adjoint "'"
    Comparison "comparison" Where "where" Curly "curly" Ref "ref" Tuple "tuple" String "string" Quote "quote"
    Vect "vect" Vcat "vcat" Hcat "hcat" Ncat "ncat" Row "row" NRow "nrow"
    TypedVcat "typed_vcat" TypedHcat "typed_hcat" TypedNcat "typed_ncat" Braces "braces" BracesCat "bracescat"
    Generator "generator" Flatten "flatten" Filter "filter"
    Comprehension "comprehension" TypedComprehension "typed_comprehension"
    If "if" ElseIf "elseif" While "while" For "for" Outer "outer" Let "let" Try "try"
    Break "break" Continue "continue" Return "return"
    Function "function" Macro "macro" Struct "struct" Abstract "abstract" Primitive "primitive" Module "module"
    Const "const" Local "local" Global "global" Import "import" Using "using" Export "export" Public "public" As "as"
    Error "error" Incomplete "incomplete"
    // What macros add.
    Escape "escape" HygienicScope "hygienic-scope" Inert "inert" CopyAst "copyast" Meta "meta"
    Inbounds "inbounds" Boundscheck "boundscheck" Inline "inline" NoInline "noinline" Purity "purity"
    LoopInfo "loopinfo" AliasScope "aliasscope" PopAliasScope "popaliasscope"
    GcPreserve "gc_preserve" GcPreserveBegin "gc_preserve_begin" GcPreserveEnd "gc_preserve_end"
    IsDefined "isdefined" IsLocal "islocal" IsGlobal "isglobal" Locals "locals"
    SymbolicLabel "symboliclabel" SymbolicGoto "symbolicgoto" Generated "generated" Atomic "atomic"
    New "new" SplatNew "splatnew" ForeignCall "foreigncall" CFunction "cfunction" OpaqueClosure "opaque_closure"
    TryFinally "tryfinally" SoftScope "softscope" HardScope "hardscope" ThisModule "thismodule"
    LatestWorld "latestworld" LatestWorldIfToplevel "latestworld-if-toplevel" StaticParameter "static_parameter"
    TheException "the_exception" Top "top" Core "core" Lambda "lambda" ScopeBlock "scope-block"
}

impl Head {
    pub fn new(name: Symbol) -> Self {
        static BY_NAME: LazyLock<FxHashMap<&str, Head>> =
            LazyLock::new(|| Head::KNOWN.iter().map(|&head| (head.as_str(), head)).collect());
        BY_NAME.get(name.as_str()).copied().unwrap_or(Head::Other(name))
    }

    pub fn symbol(self) -> Symbol {
        match self {
            Head::Other(name) => name,
            known => Symbol::new(known.as_str()),
        }
    }

    /// For `+=` this is `(+, false)`, and for `.+=` it is `(+, true)`.
    pub fn updating_operator(self) -> Option<(Symbol, bool)> {
        const UPDATING: [&str; 16] =
            ["+", "-", "*", "/", "//", "\\", "^", "÷", "%", "<<", ">>", ">>>", "|", "&", "⊻", "$"];
        let Head::Other(name) = self else { return None };
        let operator = name.as_str().strip_suffix('=')?;
        let undotted = operator.strip_prefix('.').unwrap_or(operator);
        UPDATING.contains(&undotted).then(|| (Symbol::new(undotted), undotted.len() < operator.len()))
    }
}
