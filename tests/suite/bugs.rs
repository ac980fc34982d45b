//! A panic, on whichever thread, is reported as a bug and costs the session no variable.

use std::sync::Arc;

use mls::app::guarded;
use mls::kernels::exec::{interrupt, parallel};
use mls::library;
use mls::runtime::{Builtin, Sandbox, Session};

#[test]
fn a_session_outlives_a_panic() {
    let mut library = library::standard(&[]);
    let faulty = vec![
        Builtin::new("on_this_thread()", |_| Ok(fault())),
        Builtin::new("in_the_pool()", |_| Ok(parallel::generate(4, 1 << 20, |_| fault()))),
        Builtin::new("on_its_own_thread()", |_| Ok(interrupt::abandonable(true, fault))),
    ];
    library.add_topic("Faulty", faulty);
    let mut session = Session::new(Arc::new(Sandbox::new(f64::INFINITY)), library, 0);
    let mut run = |code: &str| guarded(|| session.run("<prompt>", code).map(drop));
    run("t = table({x: [1, 2]})").unwrap();
    for name in ["on_this_thread", "in_the_pool", "on_its_own_thread"] {
        let errors = run(&format!("t.x[0] = attempt(fn() => {name}())")).unwrap_err();
        assert!(errors[0].message.contains("a bug in mls"), "{name}: {errors:?}");
        run("assert_equal(t.x, [1, 2]); assert_equal(sum(ones(1e6) * 2), 2e6)").unwrap();
    }
}

fn fault() -> f64 {
    panic!("on purpose")
}
