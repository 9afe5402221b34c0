# Libraries that wait for their caller: to retry, to poll or to limit a rate.

- import: [github.com/cenkalti/backoff, github.com/cenkalti/backoff/v3]
  waits: [Retry, RetryNotify, RetryNotifyWithTimer]
  declare: |
    type Operation func() error
    type Notify func(error, time.Duration)
    type Timer interface{ C() <-chan time.Time }
    func Retry(Operation, BackOff) error
    func RetryNotify(Operation, BackOff, Notify) error
    func RetryNotifyWithTimer(Operation, BackOff, Notify, Timer) error
    type BackOff interface{ NextBackOff() time.Duration }
    type BackOffContext interface {
      BackOff
      Context() context.Context
    }
    func WithContext(BackOff, context.Context) BackOffContext
    func WithMaxRetries(BackOff, uint64) BackOff
    type ConstantBackOff struct{}
    func NewConstantBackOff(time.Duration) *ConstantBackOff
    func (*ConstantBackOff) NextBackOff() time.Duration
    type ExponentialBackOff struct{}
    func NewExponentialBackOff() *ExponentialBackOff
    func (*ExponentialBackOff) NextBackOff() time.Duration
    type Ticker struct{ C <-chan time.Time }
    func NewTicker(BackOff) *Ticker
    func NewTickerWithTimer(BackOff, Timer) *Ticker

- import: [github.com/cenkalti/backoff/v4]
  waits: [Retry, RetryNotify, RetryNotifyWithTimer, RetryWithData, RetryNotifyWithData, RetryNotifyWithTimerAndData]
  declare: |
    type Operation func() error
    type OperationWithData[T any] func() (T, error)
    type Notify func(error, time.Duration)
    type Timer interface{ C() <-chan time.Time }
    func Retry(Operation, BackOff) error
    func RetryNotify(Operation, BackOff, Notify) error
    func RetryNotifyWithTimer(Operation, BackOff, Notify, Timer) error
    func RetryWithData[T any](OperationWithData[T], BackOff) (T, error)
    func RetryNotifyWithData[T any](OperationWithData[T], BackOff, Notify) (T, error)
    func RetryNotifyWithTimerAndData[T any](OperationWithData[T], BackOff, Notify, Timer) (T, error)
    type BackOff interface{ NextBackOff() time.Duration }
    type BackOffContext interface {
      BackOff
      Context() context.Context
    }
    func WithContext(BackOff, context.Context) BackOffContext
    func WithMaxRetries(BackOff, uint64) BackOff
    type ConstantBackOff struct{}
    func NewConstantBackOff(time.Duration) *ConstantBackOff
    func (*ConstantBackOff) NextBackOff() time.Duration
    type ExponentialBackOff struct{}
    type ExponentialBackOffOpts func(*ExponentialBackOff)
    func NewExponentialBackOff(...ExponentialBackOffOpts) *ExponentialBackOff
    func (*ExponentialBackOff) NextBackOff() time.Duration
    func WithInitialInterval(time.Duration) ExponentialBackOffOpts
    func WithMaxInterval(time.Duration) ExponentialBackOffOpts
    func WithMaxElapsedTime(time.Duration) ExponentialBackOffOpts
    func WithMultiplier(float64) ExponentialBackOffOpts
    func WithRandomizationFactor(float64) ExponentialBackOffOpts
    type Ticker struct{ C <-chan time.Time }
    func NewTicker(BackOff) *Ticker
    func NewTickerWithTimer(BackOff, Timer) *Ticker

- import: [github.com/cenkalti/backoff/v5]
  waits: [Retry]
  declare: |
    type Operation[T any] func() (T, error)
    func Retry[T any](context.Context, Operation[T], ...RetryOption) (T, error)
    type retryOptions struct{}
    type RetryOption func(*retryOptions)
    type Notify func(error, time.Duration)
    func WithBackOff(BackOff) RetryOption
    func WithNotify(Notify) RetryOption
    func WithMaxTries(uint) RetryOption
    func WithMaxElapsedTime(time.Duration) RetryOption
    type BackOff interface{ NextBackOff() time.Duration }
    type ConstantBackOff struct{}
    func NewConstantBackOff(time.Duration) *ConstantBackOff
    func (*ConstantBackOff) NextBackOff() time.Duration
    type ExponentialBackOff struct{}
    func NewExponentialBackOff() *ExponentialBackOff
    func (*ExponentialBackOff) NextBackOff() time.Duration
    type Ticker struct{ C <-chan time.Time }
    func NewTicker(BackOff) *Ticker

- import: [github.com/avast/retry-go, github.com/avast/retry-go/v3, github.com/avast/retry-go/v4]
  waits: [Do, DoWithData]
  declare: |
    type RetryableFunc func() error
    type RetryableFuncWithData[T any] func() (T, error)
    func Do(RetryableFunc, ...Option) error
    func DoWithData[T any](RetryableFuncWithData[T], ...Option) (T, error)
    type Config struct{}
    type Option func(*Config)
    type DelayTypeFunc func(uint, error, *Config) time.Duration
    type OnRetryFunc func(uint, error)
    type RetryIfFunc func(error) bool
    func Context(context.Context) Option
    func Attempts(uint) Option
    func AttemptsForError(uint, error) Option
    func UntilSucceeded() Option
    func Delay(time.Duration) Option
    func MaxDelay(time.Duration) Option
    func MaxJitter(time.Duration) Option
    func DelayType(DelayTypeFunc) Option
    func OnRetry(OnRetryFunc) Option
    func RetryIf(RetryIfFunc) Option
    func LastErrorOnly(bool) Option

# Do is not under waits: its context is in its receiver, and not an argument.
- import: [github.com/avast/retry-go/v5]
  waits: [Retrier.Do, RetrierWithData.Do]
  declare: |
    type RetryableFunc func() error
    type Retrier struct{}
    func New(...Option) *Retrier
    func (*Retrier) Do(RetryableFunc) error
    type RetryableFuncWithData[T any] func() (T, error)
    type RetrierWithData[T any] struct{}
    func NewWithData[T any](...Option) *RetrierWithData[T]
    func (*RetrierWithData[T]) Do(RetryableFuncWithData[T]) (T, error)
    type retrierCore struct{}
    type Option func(*retrierCore)
    func Context(context.Context) Option

- import: [k8s.io/apimachinery/pkg/util/wait]
  endless: [NeverStop]
  waits: [
    Forever, Until, UntilWithContext, NonSlidingUntil, NonSlidingUntilWithContext,
    JitterUntil, JitterUntilWithContext, BackoffUntil, BackoffUntilWithContext,
    ExponentialBackoff, ExponentialBackoffWithContext, DelayFunc.Until,
    PollUntilContextCancel, PollUntilContextTimeout,
    Poll, PollWithContext, PollImmediate, PollImmediateWithContext,
    PollUntil, PollUntilWithContext, PollImmediateUntil, PollImmediateUntilWithContext,
    PollInfinite, PollInfiniteWithContext, PollImmediateInfinite, PollImmediateInfiniteWithContext,
  ]
  declare: |
    import "k8s.io/utils/clock"
    var NeverStop <-chan struct{}
    var ForeverTestTimeout = time.Second * 30
    func ContextForChannel(<-chan struct{}) context.Context
    func Jitter(time.Duration, float64) time.Duration
    type Timer interface{ C() <-chan time.Time }
    type Backoff struct{ Duration time.Duration }
    func (*Backoff) Step() time.Duration
    func (Backoff) Timer() Timer
    func (Backoff) DelayFunc() DelayFunc
    func (Backoff) DelayWithReset(clock.Clock, time.Duration) DelayFunc
    type DelayFunc func() time.Duration
    func (DelayFunc) Concurrent() DelayFunc
    func (DelayFunc) Timer(clock.Clock) Timer
    func (DelayFunc) Until(context.Context, bool, bool, ConditionWithContextFunc) error
    type BackoffManager interface{ Backoff() clock.Timer }
    func NewExponentialBackoffManager(time.Duration, time.Duration, time.Duration, float64, float64, clock.Clock) BackoffManager
    func NewJitteredBackoffManager(time.Duration, float64, clock.Clock) BackoffManager
    type ConditionFunc func() (bool, error)
    type ConditionWithContextFunc func(context.Context) (bool, error)
    func Forever(func(), time.Duration)
    func Until(func(), time.Duration, <-chan struct{})
    func UntilWithContext(context.Context, func(context.Context), time.Duration)
    func NonSlidingUntil(func(), time.Duration, <-chan struct{})
    func NonSlidingUntilWithContext(context.Context, func(context.Context), time.Duration)
    func JitterUntil(func(), time.Duration, float64, bool, <-chan struct{})
    func JitterUntilWithContext(context.Context, func(context.Context), time.Duration, float64, bool)
    func BackoffUntil(func(), BackoffManager, bool, <-chan struct{})
    func BackoffUntilWithContext(context.Context, func(context.Context), BackoffManager, bool)
    func ExponentialBackoff(Backoff, ConditionFunc) error
    func ExponentialBackoffWithContext(context.Context, Backoff, ConditionWithContextFunc) error
    func PollUntilContextCancel(context.Context, time.Duration, bool, ConditionWithContextFunc) error
    func PollUntilContextTimeout(context.Context, time.Duration, time.Duration, bool, ConditionWithContextFunc) error
    func Poll(time.Duration, time.Duration, ConditionFunc) error
    func PollWithContext(context.Context, time.Duration, time.Duration, ConditionWithContextFunc) error
    func PollImmediate(time.Duration, time.Duration, ConditionFunc) error
    func PollImmediateWithContext(context.Context, time.Duration, time.Duration, ConditionWithContextFunc) error
    func PollUntil(time.Duration, ConditionFunc, <-chan struct{}) error
    func PollUntilWithContext(context.Context, time.Duration, ConditionWithContextFunc) error
    func PollImmediateUntil(time.Duration, ConditionFunc, <-chan struct{}) error
    func PollImmediateUntilWithContext(context.Context, time.Duration, ConditionWithContextFunc) error
    func PollInfinite(time.Duration, ConditionFunc) error
    func PollInfiniteWithContext(context.Context, time.Duration, ConditionWithContextFunc) error
    func PollImmediateInfinite(time.Duration, ConditionFunc) error
    func PollImmediateInfiniteWithContext(context.Context, time.Duration, ConditionWithContextFunc) error

- import: [golang.org/x/time/rate]
  waits: [Limiter.Wait, Limiter.WaitN]
  declare: |
    type Limit float64
    type Limiter struct{}
    func NewLimiter(Limit, int) *Limiter
    func (*Limiter) Wait(context.Context) error
    func (*Limiter) WaitN(context.Context, int) error
    func (*Limiter) Reserve() *Reservation
    func (*Limiter) ReserveN(time.Time, int) *Reservation
    type Reservation struct{}
    func (*Reservation) Delay() time.Duration
    func (*Reservation) DelayFrom(time.Time) time.Duration
