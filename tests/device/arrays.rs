//! Arithmetic on device arrays, compared with the host's.

use ndarray::{Array1, Array2, ShapeBuilder, array};
use schlieren::device::Array;

use super::*;

/// `$within` is the relative error of a quotient. OpenCL does not round f32 division correctly.
macro_rules! arithmetic {
    ($($name:ident: $type:ty, $within:literal;)*) => {$(
        #[test]
        fn $name() {
            let device = device();
            let host = |seed| {
                let values = numbers(67 * 71, seed).into_iter().map(|n| <$type>::from(n / 8 | 1));
                Array2::from_shape_vec((67, 71).f(), values.collect()).unwrap().into_dyn()
            };
            let (x, y, seven) = (host(1), host(2), <$type>::from(7i16));
            let [a, b] = [&x, &y].map(|host| Array::from_array(&device, host).unwrap());
            // Results reuse blocks from the memory pool, so this array leaves a poison value in
            // one.
            let mut zeros = Array::<$type>::zeros(&device, &[67, 71]).unwrap();
            assert_eq!(zeros.to_array().unwrap(), &x - &x);
            zeros.fill(seven).unwrap();
            assert_eq!(zeros.to_array().unwrap(), &x - &x + seven);
            drop(zeros);
            let exact = [(&a + &b, &x + &y), (&a - &b, &x - &y), (&a * &b, &x * &y), (-&a, -&x), (&a + seven, &x + seven), (seven - &a, seven - &x), (&a * seven, &x * seven)];
            exact.into_iter().for_each(|(got, expected)| assert_eq!(got.unwrap().to_array().unwrap(), expected));
            for (got, expected) in [(&a / &b, &x / &y), (&a / seven, &x / seven), (seven / &b, seven / &y)] {
                let pairs = got.unwrap().to_array().unwrap().into_iter().zip(expected);
                pairs.for_each(|(got, expected)| assert_near("quotient", got as f64, expected as f64, $within * (expected as f64).abs()));
            }
            assert_eq!(a.sum().unwrap() as f64, x.mapv(|v| v as f64).sum());
            let (least, greatest) = (x.fold(f64::MAX, |m, &v| m.min(v as f64)), x.fold(f64::MIN, |m, &v| m.max(v as f64)));
            assert_eq!([a.min().unwrap() as f64, a.max().unwrap() as f64], [least, greatest]);
        }
    )*};
}

arithmetic! {
    small_arrays_of_f32_match_the_hosts_arithmetic: f32, 4e-7;
    arrays_of_f64_match_the_hosts_arithmetic: f64, 0.0;
    small_arrays_of_i16_match_the_hosts_arithmetic: i16, 0.0;
    arrays_of_i64_match_the_hosts_arithmetic: i64, 0.0;
}

#[test]
fn overflow_division_by_zero_and_empty_arrays_are_well_defined() {
    let device = device();
    let ints = Array::from_array(&device, &array![i32::MIN, i32::MIN, 0]).unwrap();
    assert_eq!((ints.sum().unwrap(), (&ints / -1).unwrap().min().unwrap()), (-(1 << 32), i32::MIN));
    assert_refused(1 / &ints, "divided by zero");
    assert_refused(&ints + &Array::zeros(&device, &[3, 1]).unwrap(), "[3] and [3, 1]");
    let words = Array::from_array(&device, &array![u32::MAX, 6]).unwrap();
    assert_eq!((&words / u32::MAX).unwrap().buffer().to_vec().unwrap(), [1, 0]);

    let empty = Array::<f32>::zeros(&device, &[4, 0]).unwrap();
    assert_eq!((-&empty).unwrap().sum().unwrap(), 0.0);
    assert_refused(empty.max(), "empty");
    // A running sum in f32 would be off by a seventh.
    let mut tenths = Array1::from_elem(20_000_000, 0.1f32);
    assert_near(
        "sum",
        Array::from_array(&device, &tenths).unwrap().sum().unwrap().into(),
        2e6,
        10.0,
    );
    tenths[777] = f32::NAN;
    assert!(Array::from_array(&device, &tenths).unwrap().min().unwrap().is_nan());
}
