# Clocks that code takes as a dependency, and their fakes.

- import: [github.com/bridgectl/bridgectl/clock]
  waits: [Wait]
  real: [Real]
  declare: |
    func Wait(context.Context, Clock, time.Duration) error
    type Clock interface {
      Now() time.Time
      After(time.Duration) <-chan time.Time
      NewTimer(time.Duration) Timer
      NewTicker(time.Duration) Ticker
      AfterFunc(time.Duration, func()) Timer
      WithTimeout(context.Context, time.Duration) (context.Context, context.CancelFunc)
      WithDeadline(context.Context, time.Time) (context.Context, context.CancelFunc)
    }
    type Timer interface {
      C() <-chan time.Time
      Stop() bool
      Reset(time.Duration) bool
    }
    type Ticker interface {
      C() <-chan time.Time
      Stop()
      Reset(time.Duration)
    }
    type Real struct{}
    func (Real) Now() time.Time
    func (Real) After(time.Duration) <-chan time.Time
    func (Real) NewTimer(time.Duration) Timer
    func (Real) NewTicker(time.Duration) Ticker
    func (Real) AfterFunc(time.Duration, func()) Timer
    func (Real) WithTimeout(context.Context, time.Duration) (context.Context, context.CancelFunc)
    func (Real) WithDeadline(context.Context, time.Time) (context.Context, context.CancelFunc)

- import: [github.com/bridgectl/bridgectl/clock/clocktest]
  declare: |
    import "github.com/bridgectl/bridgectl/clock"
    type Fake struct{}
    func NewFake() *Fake
    func (*Fake) Now() time.Time
    func (*Fake) After(time.Duration) <-chan time.Time
    func (*Fake) NewTimer(time.Duration) clock.Timer
    func (*Fake) NewTicker(time.Duration) clock.Ticker
    func (*Fake) AfterFunc(time.Duration, func()) clock.Timer
    func (*Fake) WithTimeout(context.Context, time.Duration) (context.Context, context.CancelFunc)
    func (*Fake) WithDeadline(context.Context, time.Time) (context.Context, context.CancelFunc)

- import: [github.com/jonboulle/clockwork]
  real: [NewRealClock]
  declare: |
    type Clock interface {
      Now() time.Time
      Sleep(time.Duration)
      After(time.Duration) <-chan time.Time
      NewTimer(time.Duration) Timer
      NewTicker(time.Duration) Ticker
      AfterFunc(time.Duration, func()) Timer
    }
    type Timer interface {
      Chan() <-chan time.Time
      Stop() bool
      Reset(time.Duration) bool
    }
    type Ticker interface {
      Chan() <-chan time.Time
      Stop()
      Reset(time.Duration)
    }
    func NewRealClock() Clock
    func FromContext(context.Context) Clock
    func AddToContext(context.Context, Clock) context.Context
    func WithTimeout(context.Context, Clock, time.Duration) (context.Context, context.CancelFunc)
    func WithDeadline(context.Context, Clock, time.Time) (context.Context, context.CancelFunc)
    type FakeClock struct{}
    func NewFakeClock() *FakeClock
    func NewFakeClockAt(time.Time) *FakeClock
    func (*FakeClock) Now() time.Time
    func (*FakeClock) Sleep(time.Duration)
    func (*FakeClock) After(time.Duration) <-chan time.Time
    func (*FakeClock) NewTimer(time.Duration) Timer
    func (*FakeClock) NewTicker(time.Duration) Ticker
    func (*FakeClock) AfterFunc(time.Duration, func()) Timer

- import: [github.com/coder/quartz]
  real: [NewReal]
  declare: |
    type Clock interface {
      Now(...string) time.Time
      NewTimer(time.Duration, ...string) *Timer
      NewTicker(time.Duration, ...string) *Ticker
      AfterFunc(time.Duration, func(), ...string) *Timer
    }
    type Timer struct{ C <-chan time.Time }
    func (*Timer) Stop(...string) bool
    func (*Timer) Reset(time.Duration, ...string) bool
    type Ticker struct{ C <-chan time.Time }
    func (*Ticker) Stop(...string)
    func (*Ticker) Reset(time.Duration, ...string)
    func NewReal() Clock
    type TestingT interface{}
    type Mock struct{}
    func NewMock(TestingT) *Mock
    func (*Mock) Now(...string) time.Time
    func (*Mock) NewTimer(time.Duration, ...string) *Timer
    func (*Mock) NewTicker(time.Duration, ...string) *Ticker
    func (*Mock) AfterFunc(time.Duration, func(), ...string) *Timer

- import: [github.com/benbjohnson/clock]
  real: [New]
  declare: |
    type Duration = time.Duration
    type Clock interface {
      Now() time.Time
      Sleep(time.Duration)
      After(time.Duration) <-chan time.Time
      Tick(time.Duration) <-chan time.Time
      Timer(time.Duration) *Timer
      Ticker(time.Duration) *Ticker
      AfterFunc(time.Duration, func()) *Timer
      WithTimeout(context.Context, time.Duration) (context.Context, context.CancelFunc)
      WithDeadline(context.Context, time.Time) (context.Context, context.CancelFunc)
    }
    type Timer struct{ C <-chan time.Time }
    func (*Timer) Stop() bool
    func (*Timer) Reset(time.Duration) bool
    type Ticker struct{ C <-chan time.Time }
    func (*Ticker) Stop()
    func (*Ticker) Reset(time.Duration)
    func New() Clock
    type Mock struct{}
    func NewMock() *Mock
    func (*Mock) Now() time.Time
    func (*Mock) Sleep(time.Duration)
    func (*Mock) After(time.Duration) <-chan time.Time
    func (*Mock) Tick(time.Duration) <-chan time.Time
    func (*Mock) Timer(time.Duration) *Timer
    func (*Mock) Ticker(time.Duration) *Ticker
    func (*Mock) AfterFunc(time.Duration, func()) *Timer
    func (*Mock) WithTimeout(context.Context, time.Duration) (context.Context, context.CancelFunc)
    func (*Mock) WithDeadline(context.Context, time.Time) (context.Context, context.CancelFunc)

- import: [k8s.io/utils/clock]
  real: [RealClock]
  declare: |
    type PassiveClock interface{ Now() time.Time }
    type Clock interface {
      PassiveClock
      Sleep(time.Duration)
      After(time.Duration) <-chan time.Time
      Tick(time.Duration) <-chan time.Time
      NewTimer(time.Duration) Timer
    }
    type WithTicker interface {
      Clock
      NewTicker(time.Duration) Ticker
    }
    type WithDelayedExecution interface {
      Clock
      AfterFunc(time.Duration, func()) Timer
    }
    type WithTickerAndDelayedExecution interface {
      WithTicker
      AfterFunc(time.Duration, func()) Timer
    }
    type Timer interface {
      C() <-chan time.Time
      Stop() bool
      Reset(time.Duration) bool
    }
    type Ticker interface {
      C() <-chan time.Time
      Stop()
    }
    type RealClock struct{}
    func (RealClock) Now() time.Time
    func (RealClock) Sleep(time.Duration)
    func (RealClock) After(time.Duration) <-chan time.Time
    func (RealClock) Tick(time.Duration) <-chan time.Time
    func (RealClock) NewTimer(time.Duration) Timer
    func (RealClock) NewTicker(time.Duration) Ticker
    func (RealClock) AfterFunc(time.Duration, func()) Timer

# FakeClock.Sleep is left out: it moves the clock and returns at once.
- import: [k8s.io/utils/clock/testing]
  declare: |
    import "k8s.io/utils/clock"
    type FakePassiveClock struct{}
    func (*FakePassiveClock) Now() time.Time
    type FakeClock struct{ FakePassiveClock }
    func NewFakeClock(time.Time) *FakeClock
    func (*FakeClock) After(time.Duration) <-chan time.Time
    func (*FakeClock) Tick(time.Duration) <-chan time.Time
    func (*FakeClock) NewTimer(time.Duration) clock.Timer
    func (*FakeClock) NewTicker(time.Duration) clock.Ticker
    func (*FakeClock) AfterFunc(time.Duration, func()) clock.Timer
