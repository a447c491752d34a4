//! Which characters make identifiers, and how names are normalized.

use std::borrow::Cow;

use unicode_general_category::{GeneralCategory as Category, get_general_category};
use unicode_normalization::UnicodeNormalization;

/// `Base.is_id_start_char`
#[inline]
pub fn is_identifier_start(c: char) -> bool {
    if c.is_ascii() { c.is_ascii_alphabetic() || c == '_' } else { is_unicode_start(c) }
}

/// `Base.is_id_char`
#[inline]
pub fn is_identifier_char(c: char) -> bool {
    if c.is_ascii() {
        return c.is_ascii_alphanumeric() || c == '_' || c == '!';
    }
    use Category::*;
    is_unicode_start(c)
        || is_mark(c)
        || matches!(get_general_category(c), DecimalNumber | ConnectorPunctuation | ModifierSymbol | OtherNumber)
        || matches!(c, '′'..='‷' | '⁗')
}

fn is_unicode_start(c: char) -> bool {
    use Category::*;
    match get_general_category(c) {
        UppercaseLetter | LowercaseLetter | TitlecaseLetter | ModifierLetter | OtherLetter | LetterNumber
        | CurrencySymbol => true,
        // Except arrows, replacement characters and two operators.
        OtherSymbol => !matches!(u32::from(c), 0xa6 | 0x2190..=0x21ff | 0x233f | 0xfffc..=0xfffd),
        // Mathematical symbols that read as names: ∇, ∂, ∑, ∫, ∞, angles, bold digits and the like.
        _ => matches!(u32::from(c),
            0x207a..=0x207e | 0x208a..=0x208e | 0x2118 | 0x2140..=0x2144 | 0x2200 | 0x2202..=0x2207
            | 0x220e..=0x2211 | 0x221e..=0x2222 | 0x222b..=0x2233 | 0x223f | 0x22a4..=0x22a5 | 0x22be..=0x22c3
            | 0x25f8..=0x25ff | 0x266f | 0x27c0..=0x27c1 | 0x27d8..=0x27d9 | 0x299b..=0x29b4 | 0x2a00..=0x2a06
            | 0x2a09..=0x2a16 | 0x2a1b..=0x2a1c | 0x309b..=0x309c | 0x1d6c1 | 0x1d6db | 0x1d6fb | 0x1d715
            | 0x1d735 | 0x1d74f | 0x1d76f | 0x1d789 | 0x1d7a9 | 0x1d7c3 | 0x1d7ce..=0x1d7e1),
    }
}

fn is_mark(c: char) -> bool {
    matches!(get_general_category(c), Category::NonspacingMark | Category::SpacingMark | Category::EnclosingMark)
}

/// Whether `c` may decorate an operator, as in `+₁`.
#[inline]
pub fn is_operator_suffix(c: char) -> bool {
    const SCRIPTS_AND_PRIMES: &str = "²³¹ʰʲʳʷʸˡˢˣᴬᴮᴰᴱᴳᴴᴵᴶᴷᴸᴹᴺᴼᴾᴿᵀᵁᵂᵃᵇᵈᵉᵍᵏᵐᵒᵖᵗᵘᵛᵝᵞᵟᵠᵡᵢᵣᵤᵥᵦᵧᵨᵩᵪᶜᶠᶥᶦᶫᶰᶸᶻᶿ′″‴‵‶‷⁗⁰ⁱ⁴⁵⁶⁷⁸⁹⁺⁻⁼⁽⁾ⁿ₀₁₂₃₄₅₆₇₈₉₊₋₌₍₎ₐₑₒₓₕₖₗₘₙₚₛₜⱼⱽꜛꜜꜝ";
    !c.is_ascii() && (is_mark(c) || SCRIPTS_AND_PRIMES.contains(c))
}

/// Space other than a line feed. A byte order mark counts.
pub(crate) fn is_unicode_space(c: char) -> bool {
    matches!(c, '\u{85}' | '\u{feff}') || get_general_category(c) == Category::SpaceSeparator
}

/// The length in bytes of the identifier that `text` starts with.
pub(crate) fn identifier_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let mut length = 0;
    while let Some(&byte) = bytes.get(length) {
        if byte.is_ascii_alphanumeric() || byte == b'_' || (byte == b'!' && bytes.get(length + 1) != Some(&b'=')) {
            length += 1;
            continue;
        }
        if byte.is_ascii() {
            break;
        }
        let mut rest = text[length..].chars();
        match rest.next() {
            Some(c) if is_identifier_char(c) || matches!(c, '\u{e0020}'..='\u{e007f}') => length += c.len_utf8(),
            // A joiner belongs to a name only inside one glyph, as in an emoji sequence.
            Some(joiner @ ('\u{200c}' | '\u{200d}'))
                if rest.next().is_some_and(|c| is_mark(c) || get_general_category(c) == Category::OtherSymbol) =>
            {
                length += joiner.len_utf8()
            }
            _ => break,
        }
    }
    length
}

/// `Base.isidentifier`: keywords count, but not `true` and `false`.
pub fn is_identifier(name: &str) -> bool {
    name.starts_with(is_identifier_start) && name.chars().all(is_identifier_char) && !matches!(name, "true" | "false")
}

/// Composes accents and folds the look-alikes that Julia treats as one character.
pub fn normalize_identifier(name: &str) -> Cow<'_, str> {
    if name.is_ascii() { name.into() } else { name.chars().map(fold_look_alike).nfc().collect::<String>().into() }
}

pub(crate) fn fold_look_alike(c: char) -> char {
    match c {
        '\u{25b}' => 'ε',
        '\u{b5}' => '\u{3bc}',
        '\u{b7}' | '\u{387}' => '⋅',
        '\u{2212}' => '-',
        '\u{210f}' => 'ħ',
        other => other,
    }
}
