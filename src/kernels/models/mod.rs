//! The numerics of each model family, named as in the `models` layer. A family stands on the
//! groundwork beside this folder.

pub mod boost;
pub mod clustering;
pub mod discriminant;
pub mod ensemble;
pub mod forest;
pub mod glm;
pub mod logistic;
pub mod naive_bayes;
pub mod networks;
pub mod pca;
pub mod recommenders;
pub mod regress;
pub mod rules;
pub mod series;
pub mod survival;
pub mod svm;
pub mod tree;
