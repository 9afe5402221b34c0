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
    type Time struct{}
    func (Time) Add(Duration) Time
    func (Time) Sub(Time) Duration
    func (Time) After(Time) bool
    func Now() Time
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

- import: [testing/synctest]
  bubbles: [Test, Run]
  declare: |
    import "testing"
    func Test(*testing.T, func(*testing.T))
    func Wait()

- import: [net/http]
  declare: |
    type Request struct{}
    func (*Request) Context() context.Context
