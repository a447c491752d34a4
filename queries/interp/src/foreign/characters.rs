//! utf8proc's character properties and normalization, and the parser's view of characters and operators.

use types::Value;
use unicode_general_category::{GeneralCategory, get_general_category};
use unicode_normalization::UnicodeNormalization;
use unicode_segmentation::GraphemeCursor;
use unicode_width::UnicodeWidthChar;

use super::{Arguments, Context, Function, int, word};
use crate::{Outcome, Stop};

/// In the order of utf8proc's codes.
const CATEGORIES: [&str; 30] = [
    "Cn", "Lu", "Ll", "Lt", "Lm", "Lo", "Mn", "Mc", "Me", "Nd", "Nl", "No", "Pc", "Pd", "Ps", "Pe", "Pi", "Pf", "Po",
    "Sm", "Sc", "Sk", "So", "Zs", "Zl", "Zp", "Cc", "Cf", "Cs", "Co",
];

const STABLE: u64 = 1 << 1;
const COMPATIBLE: u64 = 1 << 2;
const COMPOSE: u64 = 1 << 3;
const DECOMPOSE: u64 = 1 << 4;
const CASE_FOLD: u64 = 1 << 10;
const STRIP_MARKS: u64 = 1 << 13;
const INVALID_UTF8: i64 = -3;

pub(super) fn lookup(name: &str) -> Option<Function> {
    Some(match name {
        "utf8proc_category" => |_, args| {
            let category = category(args)?;
            word(CATEGORIES.iter().position(|&known| known == category).unwrap_or(0) as u64)
        },
        "utf8proc_category_string" => {
            |cx, args| word(cx.heap.pointer_to(&Value::Symbol(types::Symbol::new(category(args)?))))
        }
        "utf8proc_charwidth" => |_, args| word(character(args, 0)?.map_or(u8::from(category(args)? != "Cs"), width)),
        "utf8proc_islower" => |_, args| test(args, |c| c.is_lowercase() && is_assigned(c)),
        "utf8proc_isupper" => |_, args| test(args, |c| c.is_uppercase() && is_assigned(c)),
        "utf8proc_tolower" => |_, args| convert(args, lower),
        "utf8proc_toupper" => |_, args| convert(args, upper),
        "utf8proc_totitle" => |_, args| convert(args, title),
        "utf8proc_grapheme_break" => {
            |_, args| int(breaks_before(&mut String::new(), character(args, 0)?, character(args, 1)?))
        }
        "utf8proc_grapheme_break_stateful" => next_grapheme,
        "utf8proc_decompose" => |cx, args| match String::from_utf8(cx.heap.read_bytes(args.word(0)?, args.size(1)?)?) {
            Ok(text) => decompose(cx, text, &args[2..]),
            Err(_) => int(INVALID_UTF8),
        },
        "utf8proc_decompose_char" => |cx, args| match character(args, 0)? {
            Some(c) => decompose(cx, c.into(), &args[1..]),
            None => int(INVALID_UTF8),
        },
        // Of the properties, Julia reads only the second: the combining class.
        "utf8proc_get_property" => |cx, args| {
            let class = character(args, 0)?.map_or(0, unicode_normalization::char::canonical_combining_class);
            word(cx.heap.malloc(vec![0, 0, class, 0])?)
        },
        "utf8proc_reencode" => encode,
        "utf8proc_errmsg" => |cx, _| word(cx.heap.pointer_to(&Value::Symbol(types::sym!("Invalid UTF-8 string")))),

        "jl_id_start_char" => |_, args| test(args, syntax::is_identifier_start),
        "jl_id_char" => |_, args| test(args, syntax::is_identifier_char),
        "jl_op_suffix_char" => |_, args| test(args, syntax::is_operator_suffix),
        "jl_is_operator" => |cx, args| int(syntax::is_operator(&text(cx, args)?)),
        "jl_is_unary_operator" => |cx, args| int(syntax::is_unary_operator(&text(cx, args)?)),
        "jl_is_unary_and_binary_operator" => |cx, args| int(syntax::is_unary_and_binary_operator(&text(cx, args)?)),
        "jl_is_syntactic_operator" => |cx, args| int(syntax::is_syntactic_operator(&text(cx, args)?)),
        "jl_operator_precedence" => |cx, args| int(syntax::operator_precedence(&text(cx, args)?)),
        _ => return None,
    })
}

fn text(cx: &Context<'_>, args: &[Value]) -> Result<String, Stop> {
    Ok(String::from_utf8_lossy(&cx.heap.c_string(args.word(0)?)?).into_owned())
}

/// `None` for a surrogate or a number past Unicode.
fn character(args: &[Value], index: usize) -> Result<Option<char>, Stop> {
    Ok(char::from_u32(args.word(index)? as u32))
}

fn test(args: &[Value], property: fn(char) -> bool) -> Outcome {
    int(character(args, 0)?.is_some_and(property))
}

fn convert(args: &[Value], mapping: fn(char) -> char) -> Outcome {
    // The standard library may know a later Unicode than Julia.
    let mapped = character(args, 0)?.filter(|&c| is_assigned(c)).map(mapping).filter(|&c| is_assigned(c));
    word(mapped.map_or(args.word(0)?, u64::from))
}

fn category(args: &[Value]) -> Result<&'static str, Stop> {
    let otherwise = if (0xd800..0xe000).contains(&args.word(0)?) { "Cs" } else { "Cn" };
    Ok(character(args, 0)?.map_or(otherwise, |c| get_general_category(c).abbreviation()))
}

fn is_assigned(c: char) -> bool {
    get_general_category(c) != GeneralCategory::Unassigned
}

fn is_mark(c: char) -> bool {
    get_general_category(c).abbreviation().starts_with('M')
}

fn width(c: char) -> u8 {
    match get_general_category(c).abbreviation() {
        _ if c == '\u{ad}' => 1,
        "Mn" | "Mc" | "Me" | "Zl" | "Zp" | "Cc" | "Cf" => 0,
        _ => c.width().unwrap_or(1).clamp(1, 2) as u8,
    }
}

fn only(mut characters: impl Iterator<Item = char>) -> Option<char> {
    characters.next().filter(|_| characters.next().is_none())
}

fn lower(c: char) -> char {
    c.to_lowercase().next().unwrap_or(c)
}

/// The standard library has only the mappings that may give several characters.
fn upper(c: char) -> char {
    let after = |distance: u32| char::from_u32(u32::from(c) + distance).unwrap_or(c);
    match c {
        'ß' => 'ẞ',
        'ᾀ'..='ᾇ' | 'ᾐ'..='ᾗ' | 'ᾠ'..='ᾧ' => after(8),
        'ᾳ' | 'ῃ' | 'ῳ' => after(9),
        _ => only(c.to_uppercase()).unwrap_or(c),
    }
}

fn title(c: char) -> char {
    match c {
        'Ǆ'..='ǆ' => 'ǅ',
        'Ǉ'..='ǉ' => 'ǈ',
        'Ǌ'..='ǌ' => 'ǋ',
        'Ǳ'..='ǳ' => 'ǲ',
        'ა'..='ჿ' => c,
        _ => upper(c),
    }
}

/// `cluster` is the grapheme that ends in `first`, or empty; afterwards it is the one that ends in `second`.
fn breaks_before(cluster: &mut String, first: Option<char>, second: Option<char>) -> bool {
    if cluster.is_empty() {
        cluster.extend(first);
    }
    let boundary = cluster.len();
    cluster.extend(second);
    let breaks = GraphemeCursor::new(boundary, cluster.len(), true).is_boundary(cluster, 0).unwrap_or(true);
    if breaks {
        cluster.drain(..boundary);
    }
    breaks
}

/// The caller's state is the position in this list, plus one, of the grapheme so far.
#[derive(Default)]
struct Clusters(indexmap::IndexSet<String>);

fn next_grapheme(cx: &mut Context<'_>, args: &[Value]) -> Outcome {
    let state = cx.heap.load_at(args.word(2)?, types::Ty::UINT32)?;
    let known = [state].size(0)?.checked_sub(1).and_then(|index| cx.heap.extension::<Clusters>().0.get_index(index));
    let mut cluster = known.cloned().unwrap_or_default();
    let breaks = breaks_before(&mut cluster, character(args, 0)?, character(args, 1)?);
    cx.heap.charge(cluster.len())?;
    let state = cx.heap.extension::<Clusters>().0.insert_full(cluster).0 as u32 + 1;
    cx.heap.write_bytes(args.word(2)?, &state.to_le_bytes()).and(int(breaks))
}

/// `args` are the buffer, its length and the options. Writes code points if they fit, and gives their number.
fn decompose(cx: &mut Context<'_>, mut text: String, args: &[Value]) -> Outcome {
    let options = args.word(2)?;
    if options & !(STABLE | COMPATIBLE | COMPOSE | DECOMPOSE | CASE_FOLD | STRIP_MARKS) != 0 {
        return Err(Stop::unsupported("these options of Unicode normalization"));
    }
    let split = |text: String| match options {
        _ if options & (COMPOSE | DECOMPOSE) == 0 => text,
        _ if options & COMPATIBLE != 0 => text.nfkd().collect(),
        _ => text.nfd().collect(),
    };
    text = split(text);
    if options & STRIP_MARKS != 0 {
        text.retain(|c| !is_mark(c));
    }
    if options & CASE_FOLD != 0 {
        let fold =
            |c: char| c.to_lowercase().flat_map(char::to_uppercase).flat_map(char::to_lowercase).collect::<String>();
        text = split(text.chars().map(|c| if c == 'ı' { c.into() } else { fold(c) }).collect());
    }
    let bytes: Vec<u8> = text.chars().flat_map(|c| u32::from(c).to_le_bytes()).collect();
    if bytes.len() / 4 <= args.size(1)? {
        cx.heap.write_bytes(args.word(0)?, &bytes)?;
    }
    word(bytes.len() as u64 / 4)
}

/// Turns the code points into UTF-8 in place.
fn encode(cx: &mut Context<'_>, args: &[Value]) -> Outcome {
    let bytes = cx.heap.read_bytes(args.word(0)?, args.size(1)?.saturating_mul(4))?;
    let characters = bytes.as_chunks().0.iter().filter_map(|&code| char::from_u32(u32::from_le_bytes(code)));
    let text: String = if args.word(2)? & COMPOSE != 0 { characters.nfc().collect() } else { characters.collect() };
    cx.heap.write_bytes(args.word(0)?, text.as_bytes()).and(word(text.len() as u64))
}
