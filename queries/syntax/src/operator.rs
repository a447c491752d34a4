//! Julia's operators: their spelling, precedence and special roles.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::chars::{fold_look_alike, is_operator_suffix};

/// From loosest to tightest, numbered as `Base.operator_precedence` does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Precedence {
    NotInfix,
    Assignment,
    Pair,
    Conditional,
    Arrow,
    Or,
    And,
    Comparison,
    PipeLeft,
    PipeRight,
    Range,
    Sum,
    Product,
    Rational,
    Shift,
    Power,
    Declaration,
    Field,
}

/// What the grammar needs to know about an operator beyond its precedence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Plain,
    /// `=`
    Assign,
    /// `+=`, `:=` and the like
    Update,
    Tilde,
    Question,
    /// `&&` and `||`
    Lazy,
    /// `-->`
    LongArrow,
    /// `<:` and `>:`
    Subtype,
    Colon,
    /// `...`
    Splat,
    /// `::`
    Declare,
    Dot,
    /// `->`
    Lambda,
    Dollar,
    Ampersand,
    Plus,
    Minus,
    /// `*` and `++`, which like `+` collect any number of operands in one call
    Chain,
    /// `±`, `∓` and `⋆`
    Sign,
    /// `!` and `¬`
    Not,
    /// `√`, `∛` and `∜`
    Root,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Operator {
    pub role: Role,
    pub precedence: Precedence,
    pub dotted: bool,
}

impl Operator {
    /// The longest operator that `text` starts with, and its length in bytes.
    pub fn scan(text: &str) -> Option<(Operator, usize)> {
        let dotted = text.strip_prefix('.').is_some_and(|rest| !rest.starts_with('.') && starts_dottable(rest));
        let rest = &text[usize::from(dotted)..];
        let (role, precedence, length) = match scan_plain(rest)? {
            (Role::Lambda, ..) if dotted => (Role::Minus, Precedence::Sum, 1),
            found => found,
        };
        let takes_suffix = matches!(
            role,
            Role::Plain | Role::LongArrow | Role::Ampersand | Role::Plus | Role::Minus | Role::Chain | Role::Sign
        ) && precedence != Precedence::Assignment
            && &rest[..length] != "..";
        let suffix = if takes_suffix { suffix_length(&rest[length..]) } else { 0 };
        let role = if suffix > 0 { Role::Plain } else { role };
        Some((Operator { role, precedence, dotted }, usize::from(dotted) + length + suffix))
    }

    fn named(name: &str) -> Option<Operator> {
        Operator::scan(name).and_then(|(operator, length)| (length == name.len()).then_some(operator))
    }

    /// Whether it has `role` and no dot.
    pub fn is(self, role: Role) -> bool {
        self.role == role && !self.dotted
    }

    pub fn is_prefix(self) -> bool {
        matches!(self.role, Role::Plus | Role::Minus | Role::Sign | Role::Not | Role::Root | Role::Tilde)
            || self.is(Role::Subtype)
    }

    /// Whether spacing decides between `[a -b]` and `[a - b]`.
    pub fn is_prefix_and_infix(self) -> bool {
        matches!(self.role, Role::Plus | Role::Minus | Role::Sign | Role::Tilde)
            || self.is(Role::Dollar)
            || self.is(Role::Ampersand)
    }

    /// Whether it is grammar rather than the name of a function.
    pub fn is_syntactic(self) -> bool {
        matches!(self.role, Role::Assign | Role::Update | Role::Lazy | Role::Dot | Role::Splat | Role::Lambda)
    }
}

pub(crate) fn suffix_length(text: &str) -> usize {
    text.find(|c| !is_operator_suffix(c)).unwrap_or(text.len())
}

/// Whether `text` starts with an operator that a dot before it would broadcast.
pub(crate) fn starts_dottable(text: &str) -> bool {
    !text.starts_with(['?', '$', ':']) && scan_plain(text).is_some()
}

fn scan_plain(text: &str) -> Option<(Role, Precedence, usize)> {
    use {Precedence as P, Role as R};
    let updatable = |role, precedence, length: usize| match text.as_bytes().get(length) {
        Some(b'=') => (R::Update, P::Assignment, length + 1),
        _ => (role, precedence, length),
    };
    Some(match text.as_bytes() {
        [b'.', b'.', b'.', ..] => (R::Splat, P::NotInfix, 3),
        [b'.', b'.', ..] => (R::Plain, P::Range, 2),
        [b'.', ..] => (R::Dot, P::Field, 1),
        [b'=' | b'!', b'=', b'=', ..] => (R::Plain, P::Comparison, 3),
        [b'=' | b'!' | b'<' | b'>', b'=', ..] => (R::Plain, P::Comparison, 2),
        [b'=', b'>', ..] => (R::Plain, P::Pair, 2),
        [b'=', ..] => (R::Assign, P::Assignment, 1),
        [b'!', ..] => (R::Not, P::NotInfix, 1),
        [b':', b':', ..] => (R::Declare, P::Declaration, 2),
        [b':', ..] => updatable(R::Colon, P::Range, 1),
        [b'<' | b'>', b':', ..] => (R::Subtype, P::Comparison, 2),
        [b'<', b'|', ..] => (R::Plain, P::PipeLeft, 2),
        [b'<', b'-', b'-', b'>', ..] => (R::Plain, P::Arrow, 4),
        [b'<', b'-', b'-', ..] => (R::Plain, P::Arrow, 3),
        [b'>', b'>', b'>', ..] => updatable(R::Plain, P::Shift, 3),
        [b'<', b'<', ..] | [b'>', b'>', ..] => updatable(R::Plain, P::Shift, 2),
        [b'<' | b'>', ..] => (R::Plain, P::Comparison, 1),
        [b'+', b'+', ..] => (R::Chain, P::Sum, 2),
        [b'+', ..] => updatable(R::Plus, P::Sum, 1),
        [b'-', b'-', b'>', ..] => (R::LongArrow, P::Arrow, 3),
        [b'-', b'>', ..] => (R::Lambda, P::NotInfix, 2),
        [b'-', ..] => updatable(R::Minus, P::Sum, 1),
        [b'*', ..] => updatable(R::Chain, P::Product, 1),
        [b'/', b'/', ..] => updatable(R::Plain, P::Rational, 2),
        [b'/' | b'\\' | b'%', ..] => updatable(R::Plain, P::Product, 1),
        [b'^', ..] => updatable(R::Plain, P::Power, 1),
        [b'|', b'|', ..] => (R::Lazy, P::Or, 2),
        [b'|', b'>', ..] => (R::Plain, P::PipeRight, 2),
        [b'|', ..] => updatable(R::Plain, P::Sum, 1),
        [b'&', b'&', ..] => (R::Lazy, P::And, 2),
        [b'&', ..] => updatable(R::Ampersand, P::Product, 1),
        [b'$', ..] => updatable(R::Dollar, P::Sum, 1),
        [b'~', ..] => (R::Tilde, P::Assignment, 1),
        [b'?', ..] => (R::Question, P::Conditional, 1),
        [0x80..=0xff, ..] => {
            let c = text.chars().next()?;
            let length = c.len_utf8();
            match fold_look_alike(c) {
                '-' => updatable(R::Minus, P::Sum, length),
                '⊻' => updatable(R::Plain, P::Sum, length),
                '÷' => updatable(R::Plain, P::Product, length),
                '±' | '∓' => (R::Sign, P::Sum, length),
                '⋆' => (R::Sign, P::Product, length),
                '¬' => (R::Not, P::NotInfix, length),
                '√' | '∛' | '∜' => (R::Root, P::NotInfix, length),
                other => (R::Plain, *UNICODE_INFIX.get(&other)?, length),
            }
        }
        _ => return None,
    })
}

/// `jl_is_operator`
pub fn is_operator(name: &str) -> bool {
    matches!(name, "'" | ".'") || Operator::named(name).is_some()
}

/// `Base.operator_precedence`: 0 for anything that is not infix.
pub fn operator_precedence(name: &str) -> i32 {
    match name {
        "in" | "isa" => Precedence::Comparison as i32,
        _ => Operator::named(name).map_or(0, |operator| operator.precedence as i32),
    }
}

/// `Base.isunaryoperator`
pub fn is_unary_operator(name: &str) -> bool {
    Operator::named(name).is_some_and(Operator::is_prefix)
}

/// `Base.is_unary_and_binary_operator`
pub fn is_unary_and_binary_operator(name: &str) -> bool {
    name != ".~" && Operator::named(name).is_some_and(Operator::is_prefix_and_infix)
}

/// `Base.is_syntactic_operator`
pub fn is_syntactic_operator(name: &str) -> bool {
    Operator::named(name).is_some_and(Operator::is_syntactic)
}

static UNICODE_INFIX: LazyLock<FxHashMap<char, Precedence>> = LazyLock::new(|| {
    UNICODE_BY_PRECEDENCE.iter().flat_map(|&(precedence, all)| all.chars().map(move |c| (c, precedence))).collect()
});

const UNICODE_BY_PRECEDENCE: [(Precedence, &str); 7] = [
    (Precedence::Assignment, "≔≕⩴"),
    (
        Precedence::Arrow,
        "←→↔↚↛↜↝↞↠↢↣↤↦↩↪↫↬↮↶↷↺↻↼↽⇀⇁⇄⇆⇇⇉⇋⇌⇍⇎⇏⇐⇒⇔⇚⇛⇜⇝⇠⇢⇴⇶⇷⇸⇹⇺⇻⇼⇽⇾⇿⟵⟶⟷⟹⟺⟻⟼⟽⟾⟿⤀⤁⤂⤃⤄⤅⤆⤇⤌⤍⤎⤏⤐⤑⤔\
         ⤕⤖⤗⤘⤝⤞⤟⤠⥄⥅⥆⥇⥈⥊⥋⥎⥐⥒⥓⥖⥗⥚⥛⥞⥟⥢⥤⥦⥧⥨⥩⥪⥫⥬⥭⥰⥷⥺⧴⬰⬱⬲⬳⬴⬵⬶⬷⬸⬹⬺⬻⬼⬽⬾⬿⭀⭁⭂⭃⭄⭇⭈⭉⭊⭋⭌￩￫🢲",
    ),
    (
        Precedence::Comparison,
        "∈∉∊∋∌∍∝∥∦∷∺∻∽∾≁≂≃≄≅≆≇≈≉≊≋≌≍≎≐≑≒≓≖≗≘≙≚≛≜≝≞≟≠≡≢≣≤≥≦≧≨≩≪≫≬≭≮≯≰≱≲≳≴≵≶≷≸≹≺≻≼≽≾≿⊀⊁⊂⊃⊄⊅\
         ⊆⊇⊈⊉⊊⊋⊏⊐⊑⊒⊜⊢⊣⊩⊬⊮⊰⊱⊲⊳⊴⊵⊶⊷⋍⋐⋑⋕⋖⋗⋘⋙⋚⋛⋜⋝⋞⋟⋠⋡⋢⋣⋤⋥⋦⋧⋨⋩⋪⋫⋬⋭⋲⋳⋴⋵⋶⋷⋸⋹⋺⋻⋼⋽⋾⋿⟂⟈⟉⟒⦷⧀⧁⧡⧣⧤⧥⩦⩧⩪\
         ⩫⩬⩭⩮⩯⩰⩱⩲⩳⩵⩶⩷⩸⩹⩺⩻⩼⩽⩾⩿⪀⪁⪂⪃⪄⪅⪆⪇⪈⪉⪊⪋⪌⪍⪎⪏⪐⪑⪒⪓⪔⪕⪖⪗⪘⪙⪚⪛⪜⪝⪞⪟⪠⪡⪢⪣⪤⪥⪦⪧⪨⪩⪪⪫⪬⪭⪮⪯⪰⪱⪲⪳⪴⪵⪶⪷⪸⪹⪺⪻\
         ⪼⪽⪾⪿⫀⫁⫂⫃⫄⫅⫆⫇⫈⫉⫊⫋⫌⫍⫎⫏⫐⫑⫒⫓⫔⫕⫖⫗⫘⫙⫪⫫⫷⫸⫹⫺",
    ),
    (Precedence::Range, "…⁝⋮⋯⋰⋱"),
    (Precedence::Sum, "¦±∓∔∨∪∸≏⊎⊔⊕⊖⊞⊟⊻⊽⋎⋓⟇⧺⧻⨈⨢⨣⨤⨥⨦⨧⨨⨩⨪⨫⨬⨭⨮⨹⨺⩁⩂⩅⩊⩌⩏⩐⩒⩔⩖⩗⩛⩝⩡⩢⩣"),
    (Precedence::Product, "×÷·⅋∗∘∙∤∧∩≀⊍⊓⊗⊘⊙⊚⊛⊠⊡⊼⋄⋅⋆⋇⋉⋊⋋⋌⋏⋒⌿▷⟑⟕⟖⟗⦸⦼⦾⦿⧶⧷⨇⨝⨟⨰⨱⨲⨳⨴⨵⨶⨷⨸⨻⨼⨽⩀⩃⩄⩋⩍⩎⩑⩓⩕⩘⩚⩜⩞⩟⩠⫛"),
    (Precedence::Power, "↑↓⇵⟰⟱⤈⤉⤊⤋⤒⤓⥉⥌⥍⥏⥑⥔⥕⥘⥙⥜⥝⥠⥡⥣⥥⥮⥯￪￬"),
];
