//! Reading files, inside the folders that the host allows. Nothing is ever written.
//!
//! A file is read whole when it is opened; its stream is known by the address of Julia's `ios_t` buffer.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::{fs, io};

use rustc_hash::FxHashMap;
use types::{Ty, Value};

use super::system::{Errno, c_string};
use super::{Arguments, Context, Function, int, word};
use crate::{Outcome, Stop};

const END_OF_FILE: i64 = -4095;
const IS_FOLDER: i32 = 21;
const EXISTS: u64 = 0;
const READABLE: u64 = 4;

#[derive(Default)]
struct Open {
    streams: FxHashMap<u64, Stream>,
    /// By the address of libuv's request: the entries not yet taken, last first, each with its type.
    listings: FxHashMap<u64, Vec<(Vec<u8>, i32)>>,
    results: FxHashMap<u64, Vec<u8>>,
}

struct Stream {
    bytes: Vec<u8>,
    position: usize,
}

pub(super) fn lookup(name: &str) -> Option<Function> {
    Some(match name {
        "ios_file" => open,
        "ios_close" => |cx, args| {
            cx.heap.extension::<Open>().streams.remove(&args.word(0)?);
            int(0)
        },
        "ios_isopen" | "ios_get_readable" => |cx, args| int(stream(cx, args).is_ok()),
        "ios_get_writable" | "ios_flush" => |_, _| int(0),
        "ios_eof_blocking" => |cx, args| int(stream(cx, args).map_or(true, |stream| stream.rest().is_empty())),
        "ios_pos" => |cx, args| word(stream(cx, args)?.position as u64),
        "ios_filesize" => |cx, args| word(stream(cx, args)?.bytes.len() as u64),
        "ios_fillbuf" | "jl_nb_available" => |cx, args| word(stream(cx, args)?.rest().len() as u64),
        "jl_ios_buffer_n" => |cx, args| int(stream(cx, args)?.rest().len() < args.size(1)?),
        "ios_seek" => |cx, args| seek(stream(cx, args)?, args.int(1)?),
        "ios_skip" => |cx, args| {
            stream(cx, args).and_then(|stream| seek(stream, args.int(1)?.saturating_add(stream.position as i64)))
        },
        "ios_seek_end" => |cx, args| stream(cx, args).and_then(|stream| seek(stream, stream.bytes.len() as i64)),
        "ios_peekc" => |cx, args| int(stream(cx, args)?.rest().first().map_or(-1, |&byte| i64::from(byte))),
        "ios_getc" => |cx, args| int(stream(cx, args)?.take(1).first().map_or(-1, |&byte| i64::from(byte))),
        "jl_ios_get_nbyte_int" => |cx, args| {
            word(stream(cx, args)?.take(args.size(1)?).iter().rfold(0, |bits: u64, &byte| bits << 8 | u64::from(byte)))
        },
        "ios_read" | "ios_readall" => |cx, args| {
            let bytes = stream(cx, args)?.take(args.size(2)?);
            cx.heap.write_bytes(args.word(1)?, &bytes).and(word(bytes.len() as u64))
        },
        "jl_readuntil_buf" => |cx, args| {
            let bytes = stream(cx, args)?.take_through(args.word(1)? as u8, args.size(3)?);
            cx.heap.write_bytes(args.word(2)?, &bytes).and(word(bytes.len() as u64))
        },
        "jl_readuntil" => read_until,

        "jl_sizeof_stat" => |_, _| int(24),
        "jl_stat" => |cx, args| status(cx, args, |path| fs::metadata(path)),
        "jl_lstat" => |cx, args| status(cx, args, |path| fs::symlink_metadata(path)),
        "jl_fs_access" => |cx, args| match (fs::metadata(permitted(cx, args.word(0)?)?), args.word(1)?) {
            (Err(error), _) => int(-errno(&error)),
            (Ok(_), EXISTS | READABLE) => int(0),
            _ => Err(Stop::unsupported("asking whether a file may be written or run")),
        },
        "jl_stat_mode" => |cx, args| word(cx.heap.read_word(args.word(0)?)?),
        "jl_stat_size" => |cx, args| word(cx.heap.read_word(args.word(0)? + 8)?),
        "jl_stat_mtime" | "jl_stat_ctime" => |cx, args| word(cx.heap.read_word(args.word(0)? + 16)?),
        "jl_stat_nlink" => |_, _| int(1),
        "jl_stat_dev" | "jl_stat_ino" | "jl_stat_uid" | "jl_stat_gid" | "jl_stat_rdev" | "jl_stat_blksize"
        | "jl_stat_blocks" | "uv_fs_req_cleanup" => |_, _| int(0),
        "uv_fs_scandir" => list,
        "uv_fs_scandir_next" => |cx, args| {
            let next = cx.heap.extension::<Open>().listings.get_mut(&args.word(0)?).and_then(Vec::pop);
            let Some((name, kind)) = next else { return int(END_OF_FILE) };
            let name = [c_string(cx, &name)?].word(0)?;
            cx.heap.write_bytes(args.word(1)?, &[&name.to_le_bytes()[..], &kind.to_le_bytes()].concat()).and(int(0))
        },
        "uv_fs_realpath" => |cx, args| match fs::canonicalize(permitted(cx, args.word(2)?)?) {
            Ok(path) => {
                cx.heap.extension::<Open>().results.insert(args.word(1)?, path.into_os_string().into_encoded_bytes());
                int(0)
            }
            Err(error) => int(-errno(&error)),
        },
        "jl_uv_fs_t_ptr" => |cx, args| {
            let path = cx.heap.extension::<Open>().results.remove(&args.word(0)?).ok_or_else(super::misdeclared)?;
            c_string(cx, &path)
        },
        _ => return None,
    })
}

/// The path at `pointer`, if it leads into a readable folder. Links are followed as far as the path exists.
fn permitted(cx: &mut Context<'_>, pointer: u64) -> Result<PathBuf, Stop> {
    let text = String::from_utf8_lossy(&cx.heap.c_string(pointer)?).into_owned();
    let refused = || Stop::unsupported(format!("reading `{text}`, which is outside the project and its dependencies"));
    let path = std::path::absolute(OsStr::new(&text)).map_err(|_| refused())?;
    let existing = path.ancestors().find_map(|ancestor| fs::canonicalize(ancestor).ok()).ok_or_else(refused)?;
    if !cx.heap.files.readable.iter().any(|folder| existing.starts_with(folder)) {
        return Err(refused());
    }
    if !cx.heap.files.read.contains(&path) {
        cx.heap.files.read.push(path.clone());
    }
    Ok(path)
}

fn errno(error: &io::Error) -> i32 {
    error.raw_os_error().unwrap_or(5)
}

fn open(cx: &mut Context<'_>, args: &[Value]) -> Outcome {
    if args.word(3)? | args.word(4)? | args.word(5)? != 0 {
        return Err(Stop::unsupported("writing a file"));
    }
    let path = permitted(cx, args.word(1)?)?;
    let bytes = match fs::metadata(&path) {
        Ok(metadata) if metadata.is_dir() => Err(io::Error::from_raw_os_error(IS_FOLDER)),
        // A pipe or a device might never end.
        Ok(metadata) if !metadata.is_file() => return Err(Stop::unsupported("reading anything but a regular file")),
        Ok(metadata) => cx.heap.charge(metadata.len() as usize).map(|()| fs::read(&path))?,
        Err(error) => Err(error),
    };
    match bytes {
        Ok(bytes) => {
            cx.heap.extension::<Open>().streams.insert(args.word(0)?, Stream { bytes, position: 0 });
            word(args.word(0)?)
        }
        Err(error) => {
            cx.heap.extension::<Errno>().0 = errno(&error);
            word(0u64)
        }
    }
}

fn stream<'a>(cx: &'a mut Context<'_>, args: &[Value]) -> Result<&'a mut Stream, Stop> {
    let found = cx.heap.extension::<Open>().streams.get_mut(&args.word(0)?);
    found.ok_or_else(|| Stop::unsupported("a file stream that is not open"))
}

impl Stream {
    fn rest(&self) -> &[u8] {
        self.bytes.get(self.position..).unwrap_or_default()
    }

    fn take(&mut self, count: usize) -> Vec<u8> {
        let taken = self.rest()[..count.min(self.rest().len())].to_vec();
        self.position += taken.len();
        taken
    }

    fn take_through(&mut self, delimiter: u8, limit: usize) -> Vec<u8> {
        self.take(self.rest().iter().take(limit).position(|&byte| byte == delimiter).map_or(limit, |at| at + 1))
    }
}

fn seek(stream: &mut Stream, position: i64) -> Outcome {
    stream.position = usize::try_from(position).map_err(|_| Stop::unsupported("seeking before the start of a file"))?;
    int(0)
}

/// The last argument is 1 to drop the delimiter, and 2 to drop a carriage return before it as well.
fn read_until(cx: &mut Context<'_>, args: &[Value]) -> Outcome {
    let (delimiter, chomp) = (args.word(1)? as u8, args.word(3)?);
    let mut bytes = stream(cx, args)?.take_through(delimiter, usize::MAX);
    if chomp > 0 && bytes.pop_if(|last| *last == delimiter).is_some() && chomp == 2 {
        bytes.pop_if(|last| *last == b'\r');
    }
    cx.heap.charge(bytes.len())?;
    if args.word(2)? != 0 {
        return Ok(Value::string(bytes));
    }
    Ok(cx.heap.new_vector(Ty::UINT8, bytes.into_iter().map(|byte| Value::Bits(Ty::UINT8, byte.into())).collect()))
}

/// Writes the mode, the size and the time of the last change.
fn status(cx: &mut Context<'_>, args: &[Value], ask: fn(&Path) -> io::Result<fs::Metadata>) -> Outcome {
    let metadata = match ask(&permitted(cx, args.word(0)?)?) {
        Ok(metadata) => metadata,
        Err(error) => return int(-errno(&error)),
    };
    let mode: u64 = match metadata.file_type() {
        kind if kind.is_dir() => 0o040_755,
        kind if kind.is_symlink() => 0o120_777,
        _ => 0o100_644,
    };
    let changed = metadata.modified().ok().and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok());
    let fields = [mode, metadata.len(), changed.unwrap_or_default().as_secs_f64().to_bits()];
    cx.heap.write_bytes(args.word(1)?, fields.map(u64::to_le_bytes).as_flattened()).and(int(0))
}

fn list(cx: &mut Context<'_>, args: &[Value]) -> Outcome {
    let entries = match fs::read_dir(permitted(cx, args.word(2)?)?) {
        Ok(entries) => entries,
        Err(error) => return int(-errno(&error)),
    };
    let kind = |kind: fs::FileType| {
        [kind.is_file(), kind.is_dir(), kind.is_symlink()].iter().position(|&is| is).map_or(0, |at| at as i32 + 1)
    };
    let mut listing: Vec<_> = entries
        .flatten()
        .map(|entry| (entry.file_name().into_encoded_bytes(), entry.file_type().map_or(0, kind)))
        .collect();
    listing.sort_by(|a, b| b.cmp(a));
    let count = listing.len() as u64;
    cx.heap.extension::<Open>().listings.insert(args.word(1)?, listing);
    word(count)
}
