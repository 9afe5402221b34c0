# The standard library, and the golang.org/x packages that make contexts.

- import: [time]
  declare: |
    type Duration int64
    const (
      Nanosecond Duration = 1
      Microsecond = 1000 * Nanosecond
      Millisecond = 1000 * Microsecond
      Second = 1000 * Millisecond
      Minute = 60 * Second
      Hour = 60 * Minute
    )
    func ParseDuration(string) (Duration, error)
    func (Duration) Abs() Duration
    func (Duration) Round(Duration) Duration
    func (Duration) Truncate(Duration) Duration
    // The field keeps a channel of Time from looking like one of struct{}.
    type Time struct{ _ int }
    func (Time) Add(Duration) Time
    func (Time) AddDate(int, int, int) Time
    func (Time) Round(Duration) Time
    func (Time) Truncate(Duration) Time
    func (Time) UTC() Time
    func (Time) Sub(Time) Duration
    func (Time) After(Time) bool
    func Now() Time
    func Unix(int64, int64) Time
    func Since(Time) Duration
    func Until(Time) Duration
    func Sleep(Duration)
    func After(Duration) <-chan Time
    func Tick(Duration) <-chan Time
    type Timer struct{ C <-chan Time }
    func NewTimer(Duration) *Timer
    func AfterFunc(Duration, func()) *Timer
    func (*Timer) Stop() bool
    func (*Timer) Reset(Duration) bool
    type Ticker struct{ C <-chan Time }
    func NewTicker(Duration) *Ticker
    func (*Ticker) Stop()
    func (*Ticker) Reset(Duration)

- import: [context]
  endless: [Background, TODO, WithoutCancel]
  declare: |
    type Context interface {
      Deadline() (time.Time, bool)
      Done() <-chan struct{}
      Err() error
      Value(any) any
    }
    type CancelFunc func()
    type CancelCauseFunc func(error)
    func Background() Context
    func TODO() Context
    func WithoutCancel(Context) Context
    func WithValue(Context, any, any) Context
    func WithCancel(Context) (Context, CancelFunc)
    func WithCancelCause(Context) (Context, CancelCauseFunc)
    func WithTimeout(Context, time.Duration) (Context, CancelFunc)
    func WithTimeoutCause(Context, time.Duration, error) (Context, CancelFunc)
    func WithDeadline(Context, time.Time) (Context, CancelFunc)
    func WithDeadlineCause(Context, time.Time, error) (Context, CancelFunc)
    func AfterFunc(Context, func()) func() bool
    func Cause(Context) error

- import: [testing]
  declare: |
    type TB interface{ Context() context.Context }
    type common struct{}
    func (*common) Context() context.Context
    type T struct{ common }
    type B struct{ common }
    type F struct{ common }

# Run is Go 1.24's name for Test.
- import: [testing/synctest]
  bubbles: [Test, Run]
  declare: |
    import "testing"
    func Test(*testing.T, func(*testing.T))
    func Wait()

- import: [internal/synctest]
  bubbles: [Run]
  declare: |
    func Run(func())
    func Wait()

- import: [net/http]
  declare: |
    type Request struct{ Cancel <-chan struct{} }
    func (*Request) Context() context.Context
    func (*Request) WithContext(context.Context) *Request
    func (*Request) Clone(context.Context) *Request

- import: [os]
  declare: |
    type Signal interface{ Signal() }

- import: [os/signal]
  declare: |
    import "os"
    func NotifyContext(context.Context, ...os.Signal) (context.Context, context.CancelFunc)

- import: [golang.org/x/net/context]
  endless: [Background, TODO]
  declare: |
    type Context = context.Context
    type CancelFunc = context.CancelFunc
    func Background() Context
    func TODO() Context
    func WithValue(Context, any, any) Context
    func WithCancel(Context) (Context, CancelFunc)
    func WithTimeout(Context, time.Duration) (Context, CancelFunc)
    func WithDeadline(Context, time.Time) (Context, CancelFunc)

- import: [golang.org/x/sync/errgroup]
  declare: |
    type Group struct{}
    func WithContext(context.Context) (*Group, context.Context)
