//! The generator behind `MersenneTwister`: Saito and Matsumoto's dSFMT with period 2^19937 - 1.
//!
//! Its state is `LENGTH` pairs of doubles in 1..2, one more pair (the "lung"), and an index.

use types::Value;

use super::{Arguments, Context, Function, int};
use crate::{Outcome, Stop};

type Pair = [u64; 2];

const LENGTH: usize = 191;
const PICK: usize = 117;
const MASKS: Pair = [0x000f_faff_ffff_fb3f, 0x000f_fdff_fc90_fffd];
const FIXED_POINT: Pair = [0x9001_4964_b32f_4329, 0x3b8d_12ac_548a_7c7a];
const PARITY: Pair = [0x3d84_e1ac_0dc8_2880, 1];
/// The state as 32-bit words.
const WORDS: usize = 4 * (LENGTH + 1);

pub(super) fn lookup(name: &str) -> Option<Function> {
    Some(match name {
        "dsfmt_get_min_array_size" => |_, _| int(2 * LENGTH as i64),
        "dsfmt_init_by_array" => seed,
        "dsfmt_fill_array_close1_open2" => |cx, args| fill(cx, args, 0.0),
        "dsfmt_fill_array_close_open" => |cx, args| fill(cx, args, 1.0),
        _ => return None,
    })
}

fn seed(cx: &mut Context<'_>, args: &[Value]) -> Outcome {
    let key = cx.heap.read_bytes(args.word(1)?, 4 * args.size(2)?)?;
    let words = mix(&key.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect::<Vec<_>>());
    let mut state: Vec<u64> =
        words.as_chunks().0.iter().map(|&[low, high]| u64::from(low) | u64::from(high) << 32).collect();
    let (doubles, lung) = state.split_at_mut(2 * LENGTH);
    doubles.iter_mut().for_each(|double| *double = *double & ((1 << 52) - 1) | 1f64.to_bits());
    // With the wrong parity the period would be shorter.
    let inner = (lung[0] ^ FIXED_POINT[0]) & PARITY[0] ^ (lung[1] ^ FIXED_POINT[1]) & PARITY[1];
    lung[1] ^= u64::from(inner.count_ones().is_multiple_of(2));
    let index = (2 * LENGTH as u32).to_le_bytes();
    write(cx, args.word(0)?, state)?;
    cx.heap.write_bytes(args.word(0)? + 4 * WORDS as u64, &index).and(int(0))
}

/// Spreads a key over the whole state, in an adding pass and an exclusive-or pass.
fn mix(key: &[u32]) -> [u32; WORDS] {
    const LAG: usize = 11;
    const MIDDLE: usize = (WORDS - LAG) / 2;
    let mut words = [0x8b8b_8b8bu32; WORDS];
    let scramble = |word: u32, factor: u32| (word ^ word >> 27).wrapping_mul(factor);
    let first_pass = WORDS.max(key.len() + 1);
    for step in 0..first_pass + WORDS {
        let [here, middle, lagged, before] = [0, MIDDLE, MIDDLE + LAG, WORDS - 1].map(|offset| (step + offset) % WORDS);
        if step < first_pass {
            let mixed = scramble(words[here] ^ words[middle] ^ words[before], 1_664_525);
            let input = step.checked_sub(1).map_or(key.len() as u32, |at| key.get(at).copied().unwrap_or(0));
            words[middle] = words[middle].wrapping_add(mixed);
            words[here] = mixed.wrapping_add(input).wrapping_add(here as u32);
            words[lagged] = words[lagged].wrapping_add(words[here]);
        } else {
            let mixed = scramble(words[here].wrapping_add(words[middle]).wrapping_add(words[before]), 1_566_083_941);
            words[middle] ^= mixed;
            words[here] = mixed.wrapping_sub(here as u32);
            words[lagged] ^= words[here];
        }
    }
    words
}

/// The output is the continuation of the state, less `offset`, and its end is the next state.
fn fill(cx: &mut Context<'_>, args: &[Value], offset: f64) -> Outcome {
    let (bytes, count) = (cx.heap.read_bytes(args.word(0)?, 4 * WORDS)?, args.size(2)? / 2);
    cx.heap.charge(count.saturating_mul(16))?;
    let halves: Vec<u64> = bytes.as_chunks().0.iter().map(|&half| u64::from_le_bytes(half)).collect();
    let mut sequence: Vec<Pair> = halves.as_chunks().0.to_vec();
    let mut lung = sequence.pop().expect("the state ends in the lung");
    for at in 0..count {
        let (oldest, picked) = (sequence[at], sequence[at + PICK]);
        lung = [0, 1].map(|lane| oldest[lane] << 19 ^ lung[1 - lane].rotate_left(32) ^ picked[lane]);
        sequence.push([0, 1].map(|lane| lung[lane] >> 12 ^ lung[lane] & MASKS[lane] ^ oldest[lane]));
    }
    let output = sequence[LENGTH..].as_flattened().iter().map(|&bits| (f64::from_bits(bits) - offset).to_bits());
    write(cx, args.word(1)?, output)?;
    write(cx, args.word(0)?, sequence[count..].as_flattened().iter().copied().chain(lung)).and(int(0))
}

fn write(cx: &mut Context<'_>, address: u64, words: impl IntoIterator<Item = u64>) -> Result<(), Stop> {
    cx.heap.write_bytes(address, &words.into_iter().flat_map(u64::to_le_bytes).collect::<Vec<_>>())
}
