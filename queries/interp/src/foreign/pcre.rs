//! Regular expressions, on PCRE2 itself without its JIT. The library only ever sees our own copies and buffers.
//!
//! A `Regex` that a macro made is used from other heaps, so compiled patterns belong to the process, and their
//! "address" is a hash of the pattern. Match data is a sandbox block: the number of pairs, the subject, then the pairs.

use std::ffi::{CString, c_void};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ptr::{NonNull, null_mut};
use std::sync::{LazyLock, RwLock};

use pcre2_sys::*;
use rustc_hash::FxHashMap;
use types::Value;

use super::{Arguments, Context, Function, int, misdeclared, word};
use crate::{Outcome, Stop};

/// Above every allocation of a heap.
const HANDLE: u64 = 1 << 63;
const PAIRS: u64 = 16;
const MAX_HEAP_KIB: u32 = 64 << 10;

#[derive(Clone, Copy)]
struct Pattern(NonNull<pcre2_code_8>);

// SAFETY: a compiled pattern is never changed or freed, and PCRE2 lets threads share one.
unsafe impl Send for Pattern {}
// SAFETY: as above.
unsafe impl Sync for Pattern {}

static PATTERNS: LazyLock<RwLock<FxHashMap<u64, Pattern>>> = LazyLock::new(RwLock::default);

pub(super) fn lookup(name: &str) -> Option<Function> {
    Some(match name.strip_prefix("pcre2_")?.strip_suffix("_8")? {
        "jit_stack_create" | "match_context_create" => |_, _| word(HANDLE),
        "jit_compile" | "jit_stack_assign" | "jit_stack_free" | "match_context_free" | "code_free" => |_, _| int(0),
        "compile" => compile,
        "match" => find,
        "match_data_create_from_pattern" => |cx, args| {
            let count = u64::from(pattern(args)?.number(PCRE2_INFO_CAPTURECOUNT)) + 1;
            let mut block = vec![0xff; (PAIRS + 16 * count) as usize];
            block[..8].copy_from_slice(&count.to_le_bytes());
            word(cx.heap.malloc(block)?)
        },
        "match_data_free" => {
            |cx, args| if args.word(0)? == 0 { int(0) } else { cx.heap.free(args.word(0)?).and(int(0)) }
        }
        "get_ovector_count" => |cx, args| word(cx.heap.read_word(args.word(0)?)?),
        "get_ovector_pointer" => |_, args| word(args.word(0)? + PAIRS),
        "pattern_info" => information,
        "substring_number_from_name" => |cx, args| {
            let name = CString::new(cx.heap.c_string(args.word(1)?)?).map_err(|_| misdeclared())?;
            // SAFETY: the pattern is valid and the name ends in a zero.
            int(unsafe { pcre2_substring_number_from_name_8(pattern(args)?.0.as_ptr(), name.as_ptr().cast()) })
        },
        "substring_length_bynumber" => |cx, args| match group(cx, args)? {
            Ok([start, end]) => {
                cx.heap.write_bytes(args.word(2)?, &end.saturating_sub(start).to_le_bytes()).and(int(0))
            }
            Err(code) => int(code),
        },
        "substring_copy_bynumber" => copy_group,
        "get_error_message" => |cx, args| {
            let mut message = [0; 256];
            // SAFETY: the buffer has the length that is passed.
            let length = unsafe { pcre2_get_error_message_8(args.int(0)? as i32, message.as_mut_ptr(), message.len()) };
            cx.heap.write_c_string(args.word(1)?, &message[..length.max(0) as usize]).and(int(length))
        },
        _ => return None,
    })
}

fn pattern(args: &[Value]) -> Result<Pattern, Stop> {
    let found = PATTERNS.read().expect("no panic under this lock").get(&args.word(0)?).copied();
    found.ok_or_else(|| Stop::unsupported("a regular expression that is not compiled"))
}

impl Pattern {
    /// `what` must ask for a 32-bit number.
    fn number(self, what: u32) -> u32 {
        let mut number = 0u32;
        // SAFETY: the pattern is valid, and callers name items of this size.
        unsafe { pcre2_pattern_info_8(self.0.as_ptr(), what, (&raw mut number).cast()) };
        number
    }
}

fn compile(cx: &mut Context<'_>, args: &[Value]) -> Outcome {
    // The terminator is not part of the pattern; it makes the address of an empty one valid.
    let mut text = cx.heap.read_bytes(args.word(0)?, args.size(1)?)?;
    text.push(0);
    cx.heap.charge(32 * text.len())?;
    // PCRE2 may read out of bounds after `\C`, or on invalid UTF-8 that it was told not to check.
    let options = args.word(2)? as u32 & !PCRE2_NO_UTF_CHECK | PCRE2_NEVER_BACKSLASH_C;
    let mut hasher = DefaultHasher::new();
    (&text, options).hash(&mut hasher);
    let handle = hasher.finish() | HANDLE;
    let mut patterns = PATTERNS.write().expect("no panic under this lock");
    if patterns.contains_key(&handle) {
        return word(handle);
    }
    let (mut error, mut offset) = (0, 0);
    // SAFETY: `text` has this length, and the two results are written to locals.
    let code = unsafe { pcre2_compile_8(text.as_ptr(), text.len() - 1, options, &mut error, &mut offset, null_mut()) };
    if let Some(code) = NonNull::new(code) {
        patterns.insert(handle, Pattern(code));
        return word(handle);
    }
    if error == PCRE2_ERROR_BACKSLASH_C_CALLER_DISABLED as i32 {
        return Err(Stop::unsupported("`\\C` in a regular expression"));
    }
    cx.heap.write_bytes(args.word(3)?, &error.to_le_bytes())?;
    cx.heap.write_bytes(args.word(4)?, &offset.to_le_bytes()).and(word(0u64))
}

fn find(cx: &mut Context<'_>, args: &[Value]) -> Outcome {
    let (pattern, length, start, data) = (pattern(args)?, args.size(2)?, args.size(3)?, args.word(5)?);
    let options = args.word(4)? as u32 & !(PCRE2_NO_UTF_CHECK | PCRE2_COPY_MATCHED_SUBJECT);
    let search = |subject: &[u8]| subject.get(..length).map(|subject| search(pattern, subject, start, options));
    let found = if length == 0 { search(&b"\0"[..0]) } else { cx.heap.with_bytes(args.word(1)?, search)? };
    let (code, pairs) = found.ok_or_else(misdeclared)?;
    if [PCRE2_ERROR_MATCHLIMIT, PCRE2_ERROR_HEAPLIMIT, PCRE2_ERROR_DEPTHLIMIT].contains(&code) {
        return Err(Stop::OutOfBudget(crate::Budget::Steps));
    }
    cx.heap.charge_work(length.saturating_sub(start) / 16)?;
    cx.heap.write_bytes(data + 8, &args.word(1)?.to_le_bytes())?;
    cx.heap.write_bytes(data + PAIRS, &pairs).and(int(code))
}

/// PCRE2's result, and the bytes of the offsets if it matched.
fn search(pattern: Pattern, subject: &[u8], start: usize, options: u32) -> (i32, Vec<u8>) {
    // SAFETY: the pattern is valid; PCRE2 checks `start` and the encoding against the subject's true length; the data
    // and context are checked for null, used only here and freed; the vector is read within its own count.
    unsafe {
        let data = pcre2_match_data_create_from_pattern_8(pattern.0.as_ptr(), null_mut());
        let context = pcre2_match_context_create_8(null_mut());
        let mut result = (PCRE2_ERROR_NOMEMORY, Vec::new());
        if !data.is_null() && !context.is_null() {
            pcre2_set_heap_limit_8(context, MAX_HEAP_KIB);
            let (offsets, count) = (pcre2_get_ovector_pointer_8(data), 2 * pcre2_get_ovector_count_8(data) as usize);
            offsets.write_bytes(0xff, count);
            result.0 =
                pcre2_match_8(pattern.0.as_ptr(), subject.as_ptr(), subject.len(), start, options, data, context);
            result.1 =
                std::slice::from_raw_parts(offsets, count).iter().flat_map(|offset| offset.to_le_bytes()).collect();
        }
        pcre2_match_data_free_8(data);
        pcre2_match_context_free_8(context);
        result
    }
}

fn information(cx: &mut Context<'_>, args: &[Value]) -> Outcome {
    let (pattern, what) = (pattern(args)?, args.word(1)? as u32);
    let answer = match what {
        PCRE2_INFO_CAPTURECOUNT | PCRE2_INFO_NAMECOUNT | PCRE2_INFO_NAMEENTRYSIZE => {
            pattern.number(what).to_le_bytes().to_vec()
        }
        PCRE2_INFO_NAMETABLE => {
            let size = (pattern.number(PCRE2_INFO_NAMECOUNT) * pattern.number(PCRE2_INFO_NAMEENTRYSIZE)) as usize;
            let mut table: *const u8 = NonNull::dangling().as_ptr();
            // SAFETY: this item is a pointer to `size` bytes inside the pattern, which is never freed.
            let table = unsafe {
                pcre2_pattern_info_8(pattern.0.as_ptr(), what, (&raw mut table).cast::<c_void>());
                std::slice::from_raw_parts(table, size)
            };
            cx.heap.malloc(table.to_vec())?.to_le_bytes().to_vec()
        }
        _ => return Err(Stop::unsupported("this property of a regular expression")),
    };
    cx.heap.write_bytes(args.word(2)?, &answer).and(int(0))
}

/// Where a group matched, or PCRE2's error.
fn group(cx: &Context<'_>, args: &[Value]) -> Result<Result<[u64; 2], i32>, Stop> {
    let (data, number) = (args.word(0)?, args.word(1)?);
    if number >= cx.heap.read_word(data)? {
        return Ok(Err(PCRE2_ERROR_NOSUBSTRING));
    }
    let pair = data + PAIRS + 16 * number;
    let (start, end) = (cx.heap.read_word(pair)?, cx.heap.read_word(pair + 8)?);
    Ok(if start == u64::MAX { Err(PCRE2_ERROR_UNSET) } else { Ok([start, end]) })
}

fn copy_group(cx: &mut Context<'_>, args: &[Value]) -> Outcome {
    let [start, end] = match group(cx, args)? {
        Ok(range) => range,
        Err(code) => return int(code),
    };
    let (subject, length) = (cx.heap.read_word(args.word(0)? + 8)?, end.saturating_sub(start));
    if length >= cx.heap.read_word(args.word(3)?)? {
        return int(PCRE2_ERROR_NOMEMORY);
    }
    cx.heap.write_c_string(args.word(2)?, &cx.heap.read_bytes(subject.wrapping_add(start), length as usize)?)?;
    cx.heap.write_bytes(args.word(3)?, &length.to_le_bytes()).and(int(0))
}
