//! Why a replay ends before its last line.

pub type Done<T = ()> = Result<T, Stop>;

#[derive(Debug, thiserror::Error)]
pub enum Stop {
    /// etcd did not do what the file says.
    #[error("{0}")]
    Failed(String),
    /// The file is unsafe, or asks for what real etcd cannot be made to do.
    #[error("{0}")]
    Refused(String),
    /// The file is fine, but needs another binary or more rights.
    #[error("{0}")]
    Skipped(String),
    #[error("interrupted")]
    Interrupted,
    #[error("this machine could not play it: {0}")]
    Machine(#[from] std::io::Error),
}

impl From<nix::Error> for Stop {
    fn from(error: nix::Error) -> Stop {
        Stop::Machine(error.into())
    }
}

pub fn fail<T>(why: impl Into<String>) -> Done<T> {
    Err(Stop::Failed(why.into()))
}

pub fn refuse<T>(why: impl Into<String>) -> Done<T> {
    Err(Stop::Refused(why.into()))
}

/// Refuses something that is on none of the guard's lists.
pub fn unknown<T>(what: impl std::fmt::Display) -> Done<T> {
    refuse(format!("{what} is not known to be harmless"))
}
