//! The operating system as the sandbox shows it: clocks, `errno`, and a private copy of the environment.

use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;
use std::time::{Duration, Instant, SystemTime};

use builtins::bits;
use types::{GlobalRef, Module, Ty, Value, sym};

use super::{Arguments, Context, Function, int, word};
use crate::{Heap, Outcome, Stop};

const NO_BUFFER_SPACE: i64 = -105;

#[derive(Default)]
pub(super) struct Errno(pub i32);

#[derive(Default)]
struct Entropy(u64);

pub(super) fn lookup(name: &str) -> Option<Function> {
    Some(match name {
        "jl_clock_now" => |_, _| Ok(Value::float(since_epoch().as_secs_f64())),
        "jl_hrtime" => |_, _| {
            static START: LazyLock<Instant> = LazyLock::new(Instant::now);
            word(START.elapsed().as_nanos() as u64 + 1)
        },
        "jl_gettimeofday" => |cx, args| {
            let now = since_epoch();
            cx.heap
                .write_bytes(
                    args.word(0)?,
                    [now.as_secs(), now.subsec_micros().into()].map(u64::to_le_bytes).as_flattened(),
                )
                .and(int(0))
        },
        "localtime_r" => broken_down_time,
        "jl_errno" => |cx, _| int(cx.heap.extension::<Errno>().0),
        "jl_set_errno" => |cx, args| {
            cx.heap.extension::<Errno>().0 = args.int(0)? as i32;
            int(0)
        },
        "strerror" => |cx, args| c_string(cx, describe(args.int(0)? as i32).as_bytes()),
        "uv_strerror" => |cx, args| c_string(cx, describe(-args.int(0)? as i32).to_lowercase().as_bytes()),
        "uv_err_name" => |cx, args| {
            let names = [(-2, "ENOENT"), (-13, "EACCES"), (-20, "ENOTDIR"), (-21, "EISDIR"), (-22, "EINVAL")];
            let code = args.int(0)?;
            c_string(cx, names.iter().find(|known| known.0 == code).map_or("UNKNOWN", |known| known.1).as_bytes())
        },

        "getenv" => |cx, args| {
            let name = cx.heap.c_string(args.word(0)?)?;
            cx.heap.environment().get(&name).cloned().map_or(word(0u64), |value| c_string(cx, &value))
        },
        "setenv" => |cx, args| {
            let (name, value) = (cx.heap.c_string(args.word(0)?)?, cx.heap.c_string(args.word(1)?)?);
            cx.heap.charge(name.len() + value.len())?;
            let variables = cx.heap.environment_mut();
            if args.word(2)? != 0 || !variables.contains_key(&name) {
                variables.insert(name, value);
            }
            int(0)
        },
        "unsetenv" => |cx, args| {
            let name = cx.heap.c_string(args.word(0)?)?;
            cx.heap.environment_mut().remove(&name);
            int(0)
        },
        "jl_environ" => |cx, args| {
            let entry = cx.heap.environment().iter().nth(args.size(0)?);
            Ok(entry.map_or(Value::NOTHING, |(name, value)| Value::string([name, &b"="[..], value].concat())))
        },
        "uv_os_homedir" => |cx, args| path(cx, args, std::env::home_dir()),
        "uv_os_tmpdir" => |cx, args| path(cx, args, Some(std::env::temp_dir())),
        "uv_cwd" => |cx, args| path(cx, args, std::env::current_dir().ok()),

        "gethostname" => |cx, args| cx.heap.write_c_string(args.word(0)?, b"sandbox").and(int(0)),
        "jl_rand" => |cx, _| word(entropy(cx.heap)),
        "uv_random" => |cx, args| {
            let size = args.size(3)?;
            cx.heap.charge(size)?;
            let bytes: Vec<u8> =
                std::iter::repeat_with(|| entropy(cx.heap)).flat_map(u64::to_le_bytes).take(size).collect();
            cx.heap.write_bytes(args.word(2)?, &bytes).and(int(0))
        },
        "jl_cpu_threads" | "jl_effective_threads" | "uv_os_getpid" => |_, _| int(1),
        "jl_getpagesize" | "jl_getallocationgranularity" => |_, _| int(4096),
        "jl_test_cpu_feature" | "jl_flush_cstdio" | "jl_is_file_tracked" | "jl_maxrss" => |_, _| int(0),
        _ => return None,
    })
}

/// The bytes of `jl_options`: those of a Julia that was started without any.
pub(super) fn options() -> Result<Vec<u8>, Stop> {
    let ty = world::image_constant(GlobalRef::new(Module::BASE, sym!("JLOptions"))).and_then(|ty| ty.as_type());
    let (ty, layout) = ty.and_then(|ty| Some((ty, ty.layout()?))).ok_or_else(super::misdeclared)?;
    let defaults = [
        ("opt_level", 2),
        ("debug_level", 1),
        ("compile_enabled", 3),
        ("can_inline", 1),
        ("polly", 1),
        ("use_compiled_modules", 1),
        ("use_pkgimages", 1),
        ("warn_scope", 1),
        ("banner", 0xff),
    ];
    let mut bytes = vec![0; layout.size as usize];
    for (index, _, range) in bits::inline_fields(ty) {
        let name = ty.field_names()[index].as_str();
        bytes[range.start] = defaults.iter().find(|default| default.0 == name).map_or(0, |default| default.1);
    }
    Ok(bytes)
}

fn since_epoch() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

/// Analysis must give the same answers each time, so only a program gets real entropy.
fn entropy(heap: &mut Heap) -> u64 {
    heap.extension::<Entropy>().0 += 1;
    let draw = heap.extension::<Entropy>().0;
    if heap.runs_program() { RandomState::new().hash_one(draw) } else { rustc_hash::FxBuildHasher.hash_one(draw) }
}

fn describe(errno: i32) -> String {
    let message = std::io::Error::from_raw_os_error(errno).to_string();
    message.split(" (os error").next().unwrap_or_default().to_owned()
}

/// Text that C would own. Symbols live for ever too, and each has one address.
pub(super) fn c_string(cx: &mut Context<'_>, text: &[u8]) -> Outcome {
    cx.heap.charge(text.len())?;
    word(cx.heap.pointer_to(&Value::Symbol(types::Symbol::new(&String::from_utf8_lossy(text)))))
}

/// Fills a buffer as libuv does, or says how large it must be.
fn path(cx: &mut Context<'_>, args: &[Value], path: Option<std::path::PathBuf>) -> Outcome {
    let path = path
        .ok_or_else(|| Stop::unsupported("a folder that this process does not have"))?
        .into_os_string()
        .into_encoded_bytes();
    let fits = (path.len() as u64) < cx.heap.read_word(args.word(1)?)?;
    cx.heap.write_bytes(args.word(1)?, &(path.len() + usize::from(!fits)).to_le_bytes())?;
    if fits { cx.heap.write_c_string(args.word(0)?, &path).and(int(0)) } else { int(NO_BUFFER_SPACE) }
}

/// The sandbox's time zone is UTC.
fn broken_down_time(cx: &mut Context<'_>, args: &[Value]) -> Outcome {
    let seconds = cx.heap.load_at(args.word(0)?, Ty::INT64)?.as_int().filter(|seconds| (0..1 << 40).contains(seconds));
    let seconds = seconds.ok_or_else(|| Stop::unsupported("the date of this time"))?;
    let is_leap = |year: i64| i64::from(year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
    let (mut year, mut day_of_year) = (1970, seconds / 86_400);
    while day_of_year >= 365 + is_leap(year) {
        (year, day_of_year) = (year + 1, day_of_year - 365 - is_leap(year));
    }
    let (lengths, mut month, mut day) =
        ([31, 28 + is_leap(year), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31], 0, day_of_year);
    while day >= lengths[month] {
        (month, day) = (month + 1, day - lengths[month]);
    }
    let weekday = (seconds / 86_400 + 4) % 7;
    let fields = [
        seconds % 60,
        seconds / 60 % 60,
        seconds / 3600 % 24,
        day + 1,
        month as i64,
        year - 1900,
        weekday,
        day_of_year,
        0,
    ];
    cx.heap
        .write_bytes(args.word(1)?, fields.map(|field| (field as i32).to_le_bytes()).as_flattened())
        .and(word(args.word(1)?))
}
