package rewrite

// A Reason says why a finding has no fix, and what would help. It reads well after
// a position, and after a count.
type Reason string

// The reasons why a wait stays on the real clock.
const (
	NoClock       Reason = "no Clock is in scope: run `bridgectl clock init FOLDER`"
	NoReceiver    Reason = "in a function with no receiver: pass a Clock"
	TwoClocks     Reason = "two Clocks are in scope: choose one"
	ClockMayBeNil Reason = "the Clock in scope may be nil: set it in every constructor"
	NoMethod      Reason = "the Clock in scope has no such method"
	NotACall      Reason = "the function is used as a value, or is deferred: call the Clock's method in its place"

	ReceiverMayBeNil Reason = "the method does not use its receiver, replaces it, or allows a nil one: pass a Clock"
	NotAStruct       Reason = "the receiver is not a struct, so it has no room for a Clock"
	OnlyExported     Reason = "the receiver has no unexported field, so a new one could break other packages"
	Unkeyed          Reason = "the receiver's type is made by a literal without keys: name its fields"
	Converted        Reason = "the receiver's type is converted, or its layout in memory matters"
	Overwritten      Reason = "a value of the receiver's type is assigned as a whole, which could race with a new field"
	VariesByBuild    Reason = "another build declares the receiver's type too"
	NameTaken        Reason = "the receiver's type has members named clock and clk already"

	TimerExported Reason = "the timer reaches an exported name, whose type must not change"
	TimerEscapes  Reason = "the timer reaches code that needs a timer of package time"
	TimerUnseen   Reason = "the timer is kept where a file of another build may use it: fix that build, or edit by hand"
	TimerShared   Reason = "the timer is kept with others that are not from the same Clock"
)

// The reasons why a wait cannot be cancelled.
const (
	NoContext      Reason = "the function has no context of its own: pass one"
	NoPlainReturn  Reason = "the function returns no error, so it could not say that it was cancelled"
	AfterTheEnd    Reason = "the wait is meant to outlast the context"
	SkipsWork      Reason = "a return at the wait might leave something undone: defer that"
	NotAStatement  Reason = "the wait is not a statement on a line of its own"
	WaitsElsewhere Reason = "the wait is inside the function that is called: give that a context"
)

// The reasons that hold for any finding.
const (
	OtherBuild      Reason = "in a cgo file, or a file of another build: set GOOS or GOFLAGS=-tags=…"
	Generated       Reason = "the fix would change a generated file"
	KeptLine        Reason = "the fix would change a line whose entry is justified"
	WouldNotCompile Reason = "the fix would not compile"
)
