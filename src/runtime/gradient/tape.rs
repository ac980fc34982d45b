//! The tape: a flat list of steps, which is run from its end to take a gradient back to the inputs.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use super::Traced;
use crate::kernels::exec::monitor::Monitor;
use crate::runtime::{Host, Result, Value};

/// About what a step takes beside the cells that it keeps.
const STEP_BYTES: usize = 128;

/// The result of one step.
#[derive(Clone, Copy)]
pub struct Node {
    step: usize,
    pub cells: usize,
}

/// Given the gradient of a step's result, adds to those of its operands. It holds no traced value,
/// so the tape is freed in a loop and not by recursion.
type Backward = Box<dyn FnOnce(Vec<f64>, &mut Gradients, &dyn Monitor) -> Result<()>>;

pub struct Tape {
    /// An input has no way further back.
    steps: RefCell<Vec<Option<Backward>>>,
    bytes: Cell<usize>,
    host: Arc<dyn Host>,
}

impl Tape {
    pub fn new(host: Arc<dyn Host>) -> Rc<Tape> {
        Rc::new(Tape { steps: RefCell::default(), bytes: Cell::new(0), host })
    }

    pub fn input(self: &Rc<Self>, value: Value) -> Value {
        self.attach(value, None)
    }

    /// Makes a plain `result` a traced one. `backward` keeps about `kept` cells alive.
    pub fn record(
        self: &Rc<Self>,
        result: Value,
        kept: usize,
        backward: impl FnOnce(Vec<f64>, &mut Gradients, &dyn Monitor) -> Result<()> + 'static,
    ) -> Value {
        self.bytes.set(self.bytes.get() + kept * size_of::<f64>());
        self.attach(result, Some(Box::new(backward)))
    }

    /// A node that has the cells of all `parts`, end to end.
    pub fn join(&self, parts: Vec<Node>) -> Node {
        let cells = parts.iter().map(|part| part.cells).sum();
        let backward: Backward = Box::new(move |mut outer, gradients, _| {
            for &part in parts.iter().rev() {
                gradients.add(part, outer.split_off(outer.len() - part.cells));
            }
            Ok(())
        });
        self.add_step(cells, Some(backward))
    }

    /// An error once the tape has outgrown the memory budget.
    pub fn check_room(&self) -> Result<()> {
        self.host.reserve(self.bytes.get() as f64).map_err(|halt| {
            crate::syntax::Diagnostic::from(halt).hint(
                "`grad` remembers every step of the function; whole-tensor arithmetic takes far \
                 fewer than a loop over cells",
            )
        })
    }

    /// The gradients of `result` with respect to the inputs. A constant result has no node.
    pub fn run_backward(&self, result: Option<Node>) -> Result<Gradients> {
        let steps = self.steps.take();
        let mut gradients = Gradients(vec![Vec::new(); steps.len()]);
        if let Some(result) = result {
            gradients.add(result, vec![1.0]);
        }
        for (step, backward) in steps.into_iter().enumerate().rev() {
            if let Some(backward) = backward
                && !gradients.0[step].is_empty()
            {
                self.host.check()?;
                backward(std::mem::take(&mut gradients.0[step]), &mut gradients, &*self.host)?;
            }
        }
        Ok(gradients)
    }

    fn attach(self: &Rc<Self>, value: Value, backward: Option<Backward>) -> Value {
        let node = self.add_step(value.shape().iter().product(), backward);
        Value::Traced(Rc::new(Traced { value, node, tape: self.clone() }))
    }

    fn add_step(&self, cells: usize, backward: Option<Backward>) -> Node {
        self.bytes.set(self.bytes.get() + STEP_BYTES);
        let mut steps = self.steps.borrow_mut();
        steps.push(backward);
        Node { step: steps.len() - 1, cells }
    }
}

/// The gradient so far of each node. It stays empty until something reaches it.
pub struct Gradients(Vec<Vec<f64>>);

impl Gradients {
    pub fn of(&mut self, node: Node) -> &mut [f64] {
        let gradient = &mut self.0[node.step];
        gradient.resize(node.cells, 0.0);
        gradient
    }

    /// The first share is moved in, not copied. So a tensor that was changed cell by cell hands one
    /// gradient down through all its versions, in constant time for each.
    pub fn add(&mut self, node: Node, adjoint: Vec<f64>) {
        debug_assert_eq!(adjoint.len(), node.cells);
        match &mut self.0[node.step] {
            gradient if gradient.is_empty() => *gradient = adjoint,
            gradient => gradient.iter_mut().zip(adjoint).for_each(|(total, part)| *total += part),
        }
    }

    pub fn take(&mut self, node: Node) -> Vec<f64> {
        self.of(node);
        std::mem::take(&mut self.0[node.step])
    }
}
