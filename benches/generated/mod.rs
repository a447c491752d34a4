//! Source of any size for the benchmarks.

/// Ten lines, a struct and three methods.
pub fn unit(n: usize) -> String {
    format!(
        "struct Reading{n}\n    value::Float64\nend\nscaled{n}(r::Reading{n}, by::Int) = r.value * by + {n}\n\
         function mean{n}(count::Int)\n    total = 0.0\n    for i in 1:count; total += scaled{n}(Reading{n}(i), i); end\n    \
         return total / count\nend\nreport{n}(count::Int) = string(\"mean \", mean{n}(count))\n"
    )
}
