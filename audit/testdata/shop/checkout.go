package shop

import "time"

func checkout() {
	time.Sleep(time.Second)
}
