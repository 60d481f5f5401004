//! The one table of what differs between etcd's releases.

pub(super) use crate::etcd::Version;

const fn v(major: u8, minor: u8, patch: u8) -> Version {
    Version::new(major, minor, patch)
}

/// Something that etcd began to do in some release.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Change {
    // Raft and membership
    CheckQuorum,
    ServesOnlyOncePublished,
    ProbesFailuresOften,
    StrictCheckByDefault,
    StrictCheckWantsConnections,
    HandsOverOnStop,
    LargeSnapshotCount,
    TickAdvanceWaitsForPeers,
    Learners,
    RemovingLastVoterPanics,
    MatchesPeerUrlsInAnyOrder,
    PreVoteByDefault,
    SmallSnapshotCountAgain,
    // Flags
    DropsBadVariables,
    BindsOnlyToIps,
    RefusesBadVariables,
    RefusesZeroTimings,
    RefusesShadowedVariables,
    RefusesEmptyHosts,
    V2OffByDefault,
    V2Removed,
    // Log wording
    MembershipPackage,
    EmbedPackage,
    HttpPackage,
    NamesMessageTypes,
    LogsStreams,
    NamesMissingUrls,
    NamesProber,
    ExplainsInactivity,
    NamesSlowRequests,
    RetriesReads,
    PlainRaftLogger,
    SaysWhichUrlsResolved,
    ZapByDefault,
    StartAndStopReworded,
    // The Go release that the usual binaries were built with
    GoSaysConnect,
    GoQuotesUrls,
    // etcdctl
    HealthSetsExitCode,
    TablesAlignRight,
    ClientDialsLazily,
    MoveLeader,
    HealthCanBeDegraded,
    ClientReworked,
    LinearizableMemberList,
    Etcdutl,
    RestoreOnlyInEtcdutl,
    ErrorsHaveOneSpace,
    SaysWhyDialFailed,
    PrintsAdvertiseVariable,
    StatusShowsStorage,
}

impl Change {
    /// The first release with this change in each line that got it. Lines after the last have it.
    fn since(self) -> &'static [Version] {
        use Change::*;
        match self {
            CheckQuorum
            | ServesOnlyOncePublished
            | DropsBadVariables
            | MembershipPackage
            | LogsStreams => const { &[v(3, 0, 0)] },
            ProbesFailuresOften
            | StrictCheckByDefault
            | StrictCheckWantsConnections
            | HandsOverOnStop
            | EmbedPackage
            | NamesMessageTypes => const { &[v(3, 1, 0)] },
            HttpPackage | LargeSnapshotCount | BindsOnlyToIps | TablesAlignRight
            | SaysWhyDialFailed => const { &[v(3, 2, 0)] },
            TickAdvanceWaitsForPeers => const { &[v(3, 1, 13), v(3, 2, 18), v(3, 3, 3)] },
            NamesSlowRequests => const { &[v(3, 1, 18), v(3, 2, 23), v(3, 3, 8)] },
            RefusesBadVariables
            | RefusesZeroTimings
            | NamesMissingUrls
            | MoveLeader
            | HealthCanBeDegraded
            | GoSaysConnect
            | ErrorsHaveOneSpace
            | PrintsAdvertiseVariable => const { &[v(3, 3, 0)] },
            NamesProber | ExplainsInactivity => const { &[v(3, 1, 20), v(3, 2, 25), v(3, 3, 10)] },
            HealthSetsExitCode => const { &[v(3, 2, 5)] },
            ClientDialsLazily => const { &[v(3, 3, 14)] },
            Learners
            | RemovingLastVoterPanics
            | RefusesShadowedVariables
            | RefusesEmptyHosts
            | V2OffByDefault
            | PlainRaftLogger
            | ClientReworked => const { &[v(3, 4, 0)] },
            MatchesPeerUrlsInAnyOrder => const { &[v(3, 4, 16)] },
            RetriesReads => const { &[v(3, 4, 20)] },
            GoQuotesUrls => const { &[v(3, 4, 19)] },
            SaysWhichUrlsResolved => const { &[v(3, 4, 22), v(3, 5, 6)] },
            PreVoteByDefault | ZapByDefault | LinearizableMemberList | Etcdutl => {
                const { &[v(3, 5, 0)] }
            }
            SmallSnapshotCountAgain
            | StartAndStopReworded
            | V2Removed
            | RestoreOnlyInEtcdutl
            | StatusShowsStorage => const { &[v(3, 6, 0)] },
        }
    }
}

impl Version {
    pub(crate) fn has(self, change: Change) -> bool {
        self.is_in(change.since())
    }

    /// Whether something that first appeared in these releases is in this one.
    pub(crate) fn is_in(self, firsts: &[Version]) -> bool {
        firsts.iter().any(|first| first.line() == self.line() && *first <= self)
            || firsts.last().is_some_and(|last| last.line() < self.line())
    }

    /// Picks between what etcd says or does without a change and with it.
    pub(crate) fn pick<T>(self, change: Change, before: T, since: T) -> T {
        if self.has(change) { since } else { before }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_backport_reaches_only_later_patches_of_its_line() {
        let has =
            |text: &str| text.parse::<Version>().unwrap().has(Change::TickAdvanceWaitsForPeers);
        assert!(["3.1.13", "3.2.18", "3.3.3", "3.4.0"].into_iter().all(has));
        assert!(!["3.0.17", "3.1.12", "3.2.17", "3.3.2"].into_iter().any(has));
    }

    #[test]
    fn other_lines_are_refused() {
        for text in ["2.2", "3.7", "3", "3.4.x", ""] {
            assert!(text.parse::<Version>().is_err(), "{text}");
        }
    }
}
