//! The real routines of BLAS and LAPACK behind products, norms, `\`, `inv`, `det` and `cholesky`.
//!
//! Sums are taken in index order and in `Float64`, so the last bits may differ from those of a tuned library, as they do between
//! processors. Fortran passes every argument by address.

use types::Value;

use super::{Arguments, Context, Function, int, word};
use crate::{Outcome, Stop};

pub(super) fn lookup(name: &str) -> Option<Function> {
    let name = name.trim_start_matches("cblas_").trim_end_matches('_').trim_end_matches("64").trim_end_matches('_');
    name.strip_prefix('d').and_then(routine::<8>).or_else(|| routine::<4>(name.strip_prefix('s')?))
}

/// For elements of `WIDTH` bytes.
fn routine<const WIDTH: usize>(name: &str) -> Option<Function> {
    macro_rules! call {
        ($method:ident $(, $argument:expr)?) => {
            |cx, args| Call { cx, args, width: WIDTH }.$method($($argument)?)
        };
    }
    Some(match name {
        "dot" => call!(dot),
        "nrm2" => call!(reduce, norm),
        "asum" => call!(reduce, |elements| elements.iter().fold(0.0, |sum, x| sum + x.abs())),
        "axpy" => call!(add_multiple),
        "scal" => call!(scale),
        "lacpy" => call!(copy),
        "gemm" => call!(matrix_product),
        "gemv" => call!(vector_product),
        "symm" => call!(symmetric_product),
        "symv" => call!(symmetric_vector_product),
        "syrk" => call!(gram_matrix),
        "trmm" => call!(triangular, Matrix::multiply_by_triangle),
        "trsm" => call!(triangular, Matrix::substitute),
        "trmv" => call!(triangular_vector, Matrix::multiply_by_triangle),
        "trsv" => call!(triangular_vector, Matrix::substitute),
        "getrf" => call!(factor),
        "getrs" => call!(solve),
        "getri" => call!(invert),
        "trtrs" => call!(solve_triangular),
        "trtri" => call!(invert_triangular),
        "potrf" => call!(cholesky),
        "potrs" => call!(solve_cholesky),
        _ => return None,
    })
}

fn norm(elements: &[f64]) -> f64 {
    let largest = elements.iter().fold(f64::MIN_POSITIVE, |largest, x| largest.max(x.abs()));
    let scale = if (1e-100..1e100).contains(&largest) || largest.is_infinite() { 1.0 } else { largest };
    scale * elements.iter().fold(0.0, |sum, x| (x / scale).mul_add(x / scale, sum)).sqrt()
}

fn decode(bytes: &[u8]) -> f64 {
    match bytes.try_into() {
        Ok(double) => f64::from_le_bytes(double),
        Err(_) => bytes.try_into().map_or(f64::NAN, |single| f32::from_le_bytes(single).into()),
    }
}

/// Applies one triangle of a matrix to another: whether it is the upper one, and whether its diagonal counts as ones.
type Triangular = fn(&mut Matrix, &Matrix, bool, bool);

/// A copy of a strided matrix, with what lies between its columns.
struct Matrix {
    address: u64,
    size: [usize; 2],
    strides: [usize; 2],
    elements: Vec<f64>,
}

impl Matrix {
    fn read(
        call: &Call<'_, '_>,
        address: u64,
        size @ [rows, columns]: [usize; 2],
        stride: usize,
    ) -> Result<Self, Stop> {
        if stride < rows.max(1) || stride > u32::MAX as usize {
            return Err(Stop::unsupported("a matrix with this stride"));
        }
        let span =
            if rows == 0 || columns == 0 { 0 } else { (columns - 1).saturating_mul(stride).saturating_add(rows) };
        let bytes = call.cx.heap.read_bytes(address, span.saturating_mul(call.width))?;
        let elements = bytes.chunks(call.width).map(decode).collect();
        Ok(Self { address, size, strides: [1, stride], elements })
    }

    fn transposed_if(mut self, transposes: bool) -> Self {
        if transposes {
            self.size.reverse();
            self.strides.reverse();
        }
        self
    }

    fn swap_rows(&mut self, first: usize, second: usize) {
        for column in 0..self.size[1] {
            (self[[first, column]], self[[second, column]]) = (self[[second, column]], self[[first, column]]);
        }
    }

    /// `self = alpha * a * b + beta * self`, where `is_wanted`.
    fn add_product(&mut self, [alpha, beta]: [f64; 2], a: &Self, b: &Self, is_wanted: impl Fn(usize, usize) -> bool) {
        for column in 0..self.size[1] {
            for row in (0..self.size[0]).filter(|&row| is_wanted(row, column)) {
                let sum = (0..a.size[1]).fold(0.0, |sum, at| a[[row, at]].mul_add(b[[at, column]], sum));
                // With a beta of zero, the old contents may be anything.
                self[[row, column]] = alpha * sum + if beta == 0.0 { 0.0 } else { beta * self[[row, column]] };
            }
        }
    }

    /// From the left.
    fn multiply_by_triangle(&mut self, a: &Self, is_upper: bool, has_unit_diagonal: bool) {
        let count = self.size[0];
        for column in 0..self.size[1] {
            // In the order in which a row is no longer needed once it is overwritten.
            for row in (0..count).map(|step| if is_upper { step } else { count - 1 - step }) {
                let own = self[[row, column]] * if has_unit_diagonal { 1.0 } else { a[[row, row]] };
                let others = if is_upper { row + 1..count } else { 0..row };
                self[[row, column]] = others.fold(own, |sum, at| a[[row, at]].mul_add(self[[at, column]], sum));
            }
        }
    }

    fn set_to_identity(&mut self) {
        let order = self.size[0];
        (0..order * order).for_each(|at| self[[at % order, at / order]] = f64::from(at % order == at / order));
    }

    /// Divides by one triangle of `a`, from the left.
    fn substitute(&mut self, a: &Self, is_upper: bool, has_unit_diagonal: bool) {
        let count = self.size[0];
        for column in 0..self.size[1] {
            for pivot in (0..count).map(|step| if is_upper { count - 1 - step } else { step }) {
                if !has_unit_diagonal {
                    self[[pivot, column]] /= a[[pivot, pivot]];
                }
                for row in if is_upper { 0..pivot } else { pivot + 1..count } {
                    self[[row, column]] = (-self[[pivot, column]]).mul_add(a[[row, pivot]], self[[row, column]]);
                }
            }
        }
    }

    /// Divides by the matrix that has the factors `lu`, or by its transpose, in which case `lu` is transposed.
    fn divide(&mut self, lu: &Self, pivots: &[usize], is_transposed: bool) {
        if !is_transposed {
            pivots.iter().enumerate().for_each(|(row, &pivot)| self.swap_rows(row, pivot));
        }
        self.substitute(lu, false, !is_transposed);
        self.substitute(lu, true, is_transposed);
        if is_transposed {
            pivots.iter().enumerate().rev().for_each(|(row, &pivot)| self.swap_rows(row, pivot));
        }
    }

    /// Counted from 1; 0 if there is none.
    fn first_zero_on_diagonal(&self) -> usize {
        (0..self.size[0].min(self.size[1])).position(|at| self[[at, at]] == 0.0).map_or(0, |at| at + 1)
    }
}

impl std::ops::Index<[usize; 2]> for Matrix {
    type Output = f64;

    fn index(&self, [row, column]: [usize; 2]) -> &f64 {
        &self.elements[row * self.strides[0] + column * self.strides[1]]
    }
}

impl std::ops::IndexMut<[usize; 2]> for Matrix {
    fn index_mut(&mut self, [row, column]: [usize; 2]) -> &mut f64 {
        &mut self.elements[row * self.strides[0] + column * self.strides[1]]
    }
}

/// Methods name an argument by its position in the routine's Fortran signature.
struct Call<'a, 'b> {
    cx: &'a mut Context<'b>,
    args: &'a [Value],
    width: usize,
}

impl Call<'_, '_> {
    fn count(&self, index: usize) -> Result<usize, Stop> {
        self.cx.heap.read_word(self.args.word(index)?).map(|count| count as usize)
    }

    fn scalar(&self, index: usize) -> Result<f64, Stop> {
        Ok(decode(&self.cx.heap.read_bytes(self.args.word(index)?, self.width)?))
    }

    fn is(&self, index: usize, letter: u8) -> Result<bool, Stop> {
        Ok(self.cx.heap.read_bytes(self.args.word(index)?, 1)?[0].to_ascii_uppercase() == letter)
    }

    /// The stride follows the matrix. `size` is that after transposing.
    fn matrix(&mut self, index: usize, size @ [rows, columns]: [usize; 2], transposes: bool) -> Result<Matrix, Stop> {
        self.cx.heap.charge_work(rows.saturating_mul(columns).saturating_mul(rows.min(columns)))?;
        let stored = if transposes { [columns, rows] } else { size };
        Ok(Matrix::read(self, self.args.word(index)?, stored, self.count(index + 1)?)?.transposed_if(transposes))
    }

    fn vector(&mut self, index: usize, length: usize) -> Result<Matrix, Stop> {
        self.matrix(index, [length, 1], true)
    }

    fn bits(&self, number: f64) -> u64 {
        if self.width == 8 { number.to_bits() } else { (number as f32).to_bits().into() }
    }

    /// The symmetric matrix of which one triangle is stored.
    fn symmetric(&mut self, index: usize, order: usize, is_upper: bool) -> Result<Matrix, Stop> {
        let mut matrix = self.matrix(index, [order, order], !is_upper)?;
        for column in 0..order {
            (0..column).for_each(|row| matrix[[column, row]] = matrix[[row, column]]);
        }
        Ok(matrix)
    }

    fn pivots(&self, index: usize, count: usize) -> Result<Vec<usize>, Stop> {
        let bytes = self.cx.heap.read_bytes(self.args.word(index)?, count.saturating_mul(8))?;
        let rows =
            bytes.as_chunks().0.iter().map(|&row| usize::from_le_bytes(row).checked_sub(1).filter(|&row| row < count));
        rows.collect::<Option<_>>().ok_or_else(super::misdeclared)
    }

    fn write(&mut self, matrix: &Matrix) -> Outcome {
        let bytes: Vec<u8> = matrix
            .elements
            .iter()
            .flat_map(|&element| self.bits(element).to_le_bytes().into_iter().take(self.width))
            .collect();
        self.cx.heap.write_bytes(matrix.address, &bytes).and(int(0))
    }

    fn report(&mut self, index: usize, status: usize) -> Outcome {
        self.cx.heap.write_bytes(self.args.word(index)?, &status.to_le_bytes()).and(int(0))
    }

    /// This routine alone takes its integers by value.
    fn dot(self) -> Outcome {
        let count = self.args.size(0)?;
        let read = |index| Matrix::read(&self, self.args.word(index)?, [1, count], self.args.size(index + 1)?);
        let (x, y) = (read(1)?, read(3)?);
        word(self.bits((0..count).fold(0.0, |sum, at| x[[0, at]].mul_add(y[[0, at]], sum))))
    }

    fn reduce(mut self, reduction: fn(&[f64]) -> f64) -> Outcome {
        let vector = self.vector(1, self.count(0)?)?;
        word(self.bits(reduction(&(0..vector.size[0]).map(|at| vector[[at, 0]]).collect::<Vec<_>>())))
    }

    fn add_multiple(mut self) -> Outcome {
        let (count, alpha) = (self.count(0)?, self.scalar(1)?);
        let (x, mut y) = (self.vector(2, count)?, self.vector(4, count)?);
        (0..count).for_each(|at| y[[at, 0]] = alpha.mul_add(x[[at, 0]], y[[at, 0]]));
        self.write(&y)
    }

    fn scale(mut self) -> Outcome {
        let (count, alpha) = (self.count(0)?, self.scalar(1)?);
        let mut x = self.vector(2, count)?;
        (0..count).for_each(|at| x[[at, 0]] *= alpha);
        self.write(&x)
    }

    fn copy(mut self) -> Outcome {
        let (size, is_upper, is_lower) = ([self.count(1)?, self.count(2)?], self.is(0, b'U')?, self.is(0, b'L')?);
        let (from, mut to) = (self.matrix(3, size, false)?, self.matrix(5, size, false)?);
        for column in 0..size[1] {
            for row in (0..size[0]).filter(|&row| !(is_upper && row > column || is_lower && row < column)) {
                to[[row, column]] = from[[row, column]];
            }
        }
        self.write(&to)
    }

    fn matrix_product(mut self) -> Outcome {
        let (rows, columns, inner) = (self.count(2)?, self.count(3)?, self.count(4)?);
        let a = self.matrix(6, [rows, inner], !self.is(0, b'N')?)?;
        let b = self.matrix(8, [inner, columns], !self.is(1, b'N')?)?;
        let mut c = self.matrix(11, [rows, columns], false)?;
        c.add_product([self.scalar(5)?, self.scalar(10)?], &a, &b, |_, _| true);
        self.write(&c)
    }

    fn vector_product(mut self) -> Outcome {
        let a = self.matrix(4, [self.count(1)?, self.count(2)?], false)?.transposed_if(!self.is(0, b'N')?);
        let (x, mut y) = (self.vector(6, a.size[1])?, self.vector(9, a.size[0])?);
        y.add_product([self.scalar(3)?, self.scalar(8)?], &a, &x, |_, _| true);
        self.write(&y)
    }

    /// The rows and columns of an operand, as they are once a product from the right is transposed into one from the left.
    fn left_size(&self, index: usize, is_right: bool) -> Result<[usize; 2], Stop> {
        Ok([self.count(index + usize::from(is_right))?, self.count(index + usize::from(!is_right))?])
    }

    fn symmetric_product(mut self) -> Outcome {
        let is_right = self.is(0, b'R')?;
        let size = self.left_size(2, is_right)?;
        let a = self.symmetric(5, size[0], self.is(1, b'U')?)?;
        let (b, mut c) = (self.matrix(7, size, is_right)?, self.matrix(10, size, is_right)?);
        c.add_product([self.scalar(4)?, self.scalar(9)?], &a, &b, |_, _| true);
        self.write(&c)
    }

    fn symmetric_vector_product(mut self) -> Outcome {
        let order = self.count(1)?;
        let a = self.symmetric(3, order, self.is(0, b'U')?)?;
        let (x, mut y) = (self.vector(5, order)?, self.vector(8, order)?);
        y.add_product([self.scalar(2)?, self.scalar(7)?], &a, &x, |_, _| true);
        self.write(&y)
    }

    fn triangular(mut self, operation: Triangular) -> Outcome {
        let (is_right, alpha) = (self.is(0, b'R')?, self.scalar(6)?);
        let (size, transposes) = (self.left_size(4, is_right)?, self.is(2, b'N')? == is_right);
        let (a, mut b) = (self.matrix(7, [size[0]; 2], transposes)?, self.matrix(9, size, is_right)?);
        (0..size[0] * size[1]).for_each(|at| b[[at % size[0], at / size[0]]] *= alpha);
        operation(&mut b, &a, self.is(1, b'U')? != transposes, self.is(3, b'U')?);
        self.write(&b)
    }

    fn triangular_vector(mut self, operation: Triangular) -> Outcome {
        let (order, transposes) = (self.count(3)?, !self.is(1, b'N')?);
        let (a, mut x) = (self.matrix(4, [order, order], transposes)?, self.vector(6, order)?);
        operation(&mut x, &a, self.is(0, b'U')? != transposes, self.is(2, b'U')?);
        self.write(&x)
    }

    fn gram_matrix(mut self) -> Outcome {
        let (is_upper, transposes, order, inner) =
            (self.is(0, b'U')?, !self.is(1, b'N')?, self.count(2)?, self.count(3)?);
        let (a, b) = (self.matrix(5, [order, inner], transposes)?, self.matrix(5, [inner, order], !transposes)?);
        let mut c = self.matrix(8, [order, order], false)?;
        c.add_product([self.scalar(4)?, self.scalar(7)?], &a, &b, |row, column| {
            row == column || (row < column) == is_upper
        });
        self.write(&c)
    }

    fn factor(mut self) -> Outcome {
        let (rows, columns) = (self.count(0)?, self.count(1)?);
        let (mut a, mut pivots) = (self.matrix(2, [rows, columns], false)?, Vec::new());
        for step in 0..rows.min(columns) {
            let pivot = (step..rows)
                .fold(step, |best, row| if a[[row, step]].abs() > a[[best, step]].abs() { row } else { best });
            pivots.extend((pivot + 1).to_le_bytes());
            a.swap_rows(step, pivot);
            if a[[step, step]] == 0.0 {
                continue;
            }
            let inverse = a[[step, step]].recip();
            for row in step + 1..rows {
                a[[row, step]] *= inverse;
                (step + 1..columns).for_each(|column| a[[row, column]] -= a[[row, step]] * a[[step, column]]);
            }
        }
        self.cx.heap.write_bytes(self.args.word(4)?, &pivots)?;
        self.write(&a)?;
        self.report(5, a.first_zero_on_diagonal())
    }

    fn solve(mut self) -> Outcome {
        let (order, is_transposed) = (self.count(1)?, !self.is(0, b'N')?);
        let (lu, mut b) =
            (self.matrix(3, [order, order], is_transposed)?, self.matrix(6, [order, self.count(2)?], false)?);
        b.divide(&lu, &self.pivots(5, order)?, is_transposed);
        self.write(&b)?;
        self.report(8, 0)
    }

    fn invert(mut self) -> Outcome {
        // A length of -1 only asks how much work space is needed.
        if self.count(5)? == usize::MAX {
            self.cx.heap.write_bytes(self.args.word(4)?, &self.bits(1.0).to_le_bytes()[..self.width])?;
            return self.report(6, 0);
        }
        let order = self.count(0)?;
        let (lu, mut inverse) = (self.matrix(1, [order, order], false)?, self.matrix(1, [order, order], false)?);
        if lu.first_zero_on_diagonal() == 0 {
            inverse.set_to_identity();
            inverse.divide(&lu, &self.pivots(3, order)?, false);
            self.write(&inverse)?;
        }
        self.report(6, lu.first_zero_on_diagonal())
    }

    fn solve_triangular(mut self) -> Outcome {
        let (order, transposes, has_unit_diagonal) = (self.count(3)?, !self.is(1, b'N')?, self.is(2, b'U')?);
        let (a, mut b) = (self.matrix(5, [order, order], transposes)?, self.matrix(7, [order, self.count(4)?], false)?);
        let singular = if has_unit_diagonal { 0 } else { a.first_zero_on_diagonal() };
        if singular == 0 {
            b.substitute(&a, self.is(0, b'U')? != transposes, has_unit_diagonal);
            self.write(&b)?;
        }
        self.report(9, singular)
    }

    fn invert_triangular(mut self) -> Outcome {
        let (order, has_unit_diagonal, transposes) = (self.count(2)?, self.is(1, b'U')?, !self.is(0, b'U')?);
        let (mut upper, mut inverse) =
            (self.matrix(3, [order; 2], transposes)?, self.matrix(3, [order; 2], transposes)?);
        let singular = if has_unit_diagonal { 0 } else { upper.first_zero_on_diagonal() };
        if singular == 0 {
            inverse.set_to_identity();
            inverse.substitute(&upper, true, has_unit_diagonal);
            for column in 0..order {
                (0..column + usize::from(!has_unit_diagonal))
                    .for_each(|row| upper[[row, column]] = inverse[[row, column]]);
            }
            self.write(&upper)?;
        }
        self.report(5, singular)
    }

    fn cholesky(mut self) -> Outcome {
        let order = self.count(1)?;
        let mut lower = self.matrix(2, [order, order], self.is(0, b'U')?)?;
        let failed = (0..order).position(|column| {
            for row in column..order {
                let rest =
                    lower[[row, column]] - (0..column).map(|at| lower[[row, at]] * lower[[column, at]]).sum::<f64>();
                if row == column && (rest <= 0.0 || rest.is_nan()) {
                    lower[[row, row]] = rest;
                    return true;
                }
                lower[[row, column]] = if row == column { rest.sqrt() } else { rest / lower[[column, column]] };
            }
            false
        });
        self.write(&lower)?;
        self.report(4, failed.map_or(0, |column| column + 1))
    }

    fn solve_cholesky(mut self) -> Outcome {
        let order = self.count(1)?;
        let (lower, mut b) =
            (self.matrix(3, [order, order], self.is(0, b'U')?)?, self.matrix(5, [order, self.count(2)?], false)?);
        b.substitute(&lower, false, false);
        b.substitute(&lower.transposed_if(true), true, false);
        self.write(&b)?;
        self.report(7, 0)
    }
}
