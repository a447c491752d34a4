//! The process as the sandbox shows it: one thread, no collector, no backtraces, and two output streams.

use builtins::new_svec;
use rustc_hash::FxHashMap;
use types::{Symbol, Ty, TypeName, Value};

use super::{Arguments, Context, Function, int};
use crate::{Heap, Outcome, Stop, Stream};

/// What `jl_uv_stdout` and `jl_uv_stderr` hold.
const STDOUT: u8 = 1;
const STDERR: u8 = 2;

pub(super) fn lookup(name: &str) -> Option<Function> {
    Some(match name {
        "jl_gc_safepoint"
        | "jl_gc_collect"
        | "jl_gc_disable_finalizers_internal"
        | "jl_gc_enable_finalizers_internal"
        | "jl_gc_run_pending_finalizers"
        | "jl_gc_add_ptr_finalizer"
        | "jl_gc_is_in_finalizer"
        | "jl_gc_enable_finalizers"
        | "jl_sigatomic_begin"
        | "jl_sigatomic_end"
        | "jl_cpu_wake"
        | "jl_cpu_suspend"
        | "jl_cpu_pause"
        | "jl_wakeup_thread"
        | "jl_process_events"
        | "jl_iolock_begin"
        | "jl_iolock_end"
        | "jl_enter_threaded_region"
        | "jl_exit_threaded_region"
        | "jl_in_threaded_region"
        | "jl_threadid"
        | "jl_get_task_tid"
        | "jl_get_ptls_states"
        | "jl_generating_output"
        | "jl_is_debugbuild"
        | "jl_is_in_pure_context"
        | "jl_uv_flush"
        | "jl_gc_total_hrtime"
        | "jl_gc_live_bytes"
        | "jl_gc_get_total_bytes"
        | "jl_cumulative_compile_timing_enable"
        | "jl_cumulative_compile_timing_disable"
        | "jl_cumulative_compile_time_ns"
        | "jl_cumulative_recompile_time_ns"
        | "jl_compile_hint" => |_, _| int(0),
        "jl_gc_enable"
        | "jl_set_task_tid"
        | "jl_set_task_threadpoolid"
        | "jl_threadpoolid"
        | "jl_get_task_threadpoolid" => |_, _| int(1),
        "jl_exit" => |cx, args| {
            cx.heap.exit_status = Some(args.int(0)? as i32);
            Err(Stop::unsupported("`exit`"))
        },
        "jl_gc_num" => |cx, _| builtins::bits::initial(cx.result_type).ok_or_else(super::misdeclared),
        "jl_get_backtrace" | "jl_backtrace_from_here" => |cx, _| Ok(new_svec(empty_backtrace(cx.heap))),
        "jl_uv_puts" => |cx, args| print(cx, args.word(0)?, &cx.heap.read_bytes(args.word(1)?, args.size(2)?)?),
        "jl_uv_putb" => |cx, args| print(cx, args.word(0)?, &[args.word(1)? as u8]),
        "jl_uv_putc" => |cx, args| {
            let bytes = (args.word(1)? as u32).to_be_bytes();
            print(cx, args.word(0)?, &bytes[..bytes.iter().rposition(|&byte| byte != 0).unwrap_or(0) + 1])
        },
        "jl_static_show" => |cx, args| print(cx, args.word(0)?, args.value(1)?.to_string().as_bytes()),
        _ => return None,
    })
}

fn print(cx: &mut Context<'_>, handle: u64, bytes: &[u8]) -> Outcome {
    cx.heap.print(if handle == u64::from(STDOUT) { Stream::Stdout } else { Stream::Stderr }, bytes);
    int(0)
}

/// The two vectors that Julia keeps a backtrace in.
pub(crate) fn empty_backtrace(heap: &mut Heap) -> [Value; 2] {
    [Ty::data(TypeName::PTR, &[Ty::NOTHING]), Ty::ANY].map(|element| heap.new_vector(element, Vec::new()))
}

#[derive(Default)]
struct Globals(FxHashMap<Symbol, u64>);

/// Julia's `cglobal`.
pub(crate) fn global_address(heap: &mut Heap, name: Symbol) -> Result<u64, Stop> {
    if let Some(&address) = heap.extension::<Globals>().0.get(&name) {
        return Ok(address);
    }
    if name.as_str() == "jl_options" {
        let address = heap.malloc(super::system::options()?)?;
        return Ok(*heap.extension::<Globals>().0.entry(name).or_insert(address));
    }
    let contents: u64 = match name.as_str() {
        "jl_uv_stdout" => STDOUT.into(),
        "jl_uv_stderr" => STDERR.into(),
        "jl_n_threads" => 1,
        "jl_n_threadpools" => 2,
        // No interactive thread, and one in the default pool.
        "jl_n_threads_per_pool" => heap.malloc([0, 1].map(i32::to_le_bytes).concat())?,
        "jl_gc_have_pending_finalizers" | "jl_n_gcthreads" | "jl_task_metrics_enabled" => 0,
        // The address of a function is only ever handed to something that would call it, such as a finalizer.
        _ if super::lookup(name).is_some() || name.as_str().ends_with("_clear") => 0,
        _ => return Err(Stop::unsupported(format!("the C variable `{name}`"))),
    };
    let address = heap.malloc(contents.to_le_bytes().to_vec())?;
    heap.extension::<Globals>().0.insert(name, address);
    Ok(address)
}
